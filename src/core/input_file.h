// A regular file, for reading at any place.
#pragma once

#include <cstdio>
#include <memory>

#include "core/files.h"

namespace tutti {

/// Every failure names the file.
class InputFile {
 public:
  explicit InputFile(Path path);

  const Path& path() const { return path_; }
  Index size() const { return size_; }
  int descriptor() const { return ::fileno(file_.get()); }

  /// As much of `place` as lies within the file.
  std::string read(Range place) const;

 private:
  Path path_;
  Index size_ = 0;
  std::shared_ptr<std::FILE> file_;
};

}  // namespace tutti
