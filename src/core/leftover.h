// Half-made files and temporary folders, which must not outlast a command that is interrupted.
#pragma once

#include <list>

#include "core/descriptor.h"
#include "core/files.h"

namespace tutti {

/// From now on SIGINT, SIGTERM and SIGHUP remove every leftover before they end the process. A
/// closed pipe or a limit on file size fails the write instead of killing.
void remove_leftovers_on_signals();

/// For a scope, the first of those signals only makes `descriptor` readable, so that work which
/// must not be lost can be finished. `end_if_interrupted` then lets the signal take its course.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  ~DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;

  int descriptor() const { return event_.number(); }

 private:
  Descriptor event_;
};

void end_if_interrupted();

/// For a scope, marks a path for that removal. Otherwise it leaves the path alone.
class Leftover {
 public:
  /// No signal can come between `create`, which gives the path, and the mark.
  explicit Leftover(const std::function<Path()>& create);
  ~Leftover();
  Leftover(const Leftover&) = delete;
  Leftover& operator=(const Leftover&) = delete;

 private:
  std::list<Path>::iterator entry_;
};

}  // namespace tutti
