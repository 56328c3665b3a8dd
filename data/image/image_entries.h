// Lists the examples of one split, in whichever form the recipe gives it.
#pragma once

#include "core/file_version.h"
#include "data/image/image_options.h"
#include "data/image/io/idx_file.h"

namespace tutti::data {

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
  /// Of its pixels, once they have been read.
  std::optional<Index> hash;
  /// Of its mask, while it is being indexed.
  std::vector<Index> class_pixels;

  /// Of a file of its own, once that is indexed.
  ImageSize size{};
  FileVersion version;
  FileVersion mask_version;

  /// At its own size.
  Picture read(Index channels, const MaskCoding& coding) const;
  /// For messages: the image alone, and with its mask.
  std::string place() const;
  std::string origin() const;
};

/// Opens no image file other than IDX.
std::vector<ImageEntry> list_entries(const ImageSplitOptions& options, Diagnostics& diagnostics);

}  // namespace tutti::data
