// Keeps two runs out of one folder. The system lets go when the process ends, however it ends.
#pragma once

#include "core/files.h"

namespace tutti {

class FolderLock {
 public:
  /// Makes the folder if need be. Throws an InputError that names the holder, if there is one.
  explicit FolderLock(const Path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int file_ = -1;
};

}  // namespace tutti
