// A process's hold on its run folder. It keeps other runs out, and stays with the folder itself,
// whatever becomes of its name. The system lets go when the process ends, however it ends.
#pragma once

#include "core/descriptor.h"
#include "core/files.h"

namespace tutti::run {

class FolderLock {
 public:
  /// Makes the folder if need be. Throws an InputError that names the holder, if there is one.
  explicit FolderLock(const Path& folder);

  /// Leads to this folder even after a move, and nowhere once it is deleted.
  Path pinned() const;
  /// Where it is now.
  Path name() const;
  /// `text` with that in the place of the pinned path, for people to read.
  std::string readable(std::string text) const;

  /// False once the folder or its lock has been deleted. Another run may then be in its place.
  bool is_held() const;
  /// Throws an Error unless it is.
  void check() const;

 private:
  Path given_;
  Descriptor folder_;
  Descriptor lock_;
};

}  // namespace tutti::run
