// Lists the examples of one split, in whichever form the recipe gives it.
#pragma once

#include "data/idx_file.h"
#include "data/image_options.h"

namespace tutti {

struct ImageEntry {
  /// Relative, with its extension; in an IDX file, the position.
  std::string name;
  /// Empty when segmenting.
  std::string label;
  std::string path;
  /// Empty when classifying.
  std::string mask_path;
  /// The content of `path`, if that is an IDX file.
  std::shared_ptr<const IdxImages> pack;
  Index position = 0;

  /// At its own size.
  Picture read(Index channels, const MaskCoding& coding) const;
  /// The file or files, for messages.
  std::string origin() const;
};

struct ImageEntries : Remarks {
  std::vector<ImageEntry> entries;
};

/// Opens no image file other than IDX.
ImageEntries list_entries(const ImageSplitOptions& options);

}  // namespace tutti
