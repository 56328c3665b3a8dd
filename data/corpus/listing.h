// Finds the audio or image files that a recipe or a command names.
#pragma once

#include <string>
#include <vector>

#include "core/files.h"

namespace tutti::data {

struct ListedFile {
  std::string path;
  /// Relative to the folder, to the fixed start of the pattern, or to what a list's files share.
  std::string name;
  /// Which entry it comes from, where a caller joins several.
  Index entry = 0;

  /// The name without its extension, by which files are paired and split.
  std::string stem() const { return Path(name).replace_extension().string(); }
};

/// `source` is a folder, a glob, a list file or one file. The result is sorted by name, and
/// never empty: that is an InputError.
std::vector<ListedFile> list_images(const Path& source);
/// Audio and videos.
std::vector<ListedFile> list_recordings(const Path& source);
/// For a corpus: without a video or an m4a that lies beside a converted copy.
std::vector<ListedFile> list_audio(const Path& source);

}  // namespace tutti::data
