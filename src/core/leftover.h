// Half-made files and temporary folders, which must not outlast a command that is interrupted.
#pragma once

#include <list>

#include "core/files.h"

namespace tutti {

/// From now on SIGINT, SIGTERM and SIGHUP remove every leftover before they end the process. A
/// closed pipe or a limit on file size fails the write instead of killing.
void remove_leftovers_on_signals();

/// For a scope, marks a path for that removal. Otherwise it leaves the path alone.
class Leftover {
 public:
  /// No signal can come between the mark and `create`.
  explicit Leftover(const Path& path, const std::function<void()>& create = {});
  ~Leftover();
  Leftover(const Leftover&) = delete;
  Leftover& operator=(const Leftover&) = delete;

 private:
  std::list<Path>::iterator entry_;
};

}  // namespace tutti
