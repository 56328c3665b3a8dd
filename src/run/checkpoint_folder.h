// The checkpoints of a run: their names, which to resume from, and which to keep.
#pragma once

#include <map>

#include "run/checkpoint_file.h"

namespace tutti::run {

class CheckpointFolder {
 public:
  explicit CheckpointFolder(const Path& run) : folder_(run / "checkpoints") {}

  Path path_of(Index step) const;
  bool holds_any() const { return !list().empty(); }

  /// Passes over damaged ones with a warning. Throws an InputError if there are only such.
  std::optional<CheckpointFile> newest() const;
  /// The recipe of that one, without a word. Empty if there is none.
  std::string newest_recipe() const;

  /// Sets aside those after `step`, which are damaged, and removes what a kill left behind.
  void rewind_to(Index step) const;
  void keep_newest(Index count) const;

 private:
  /// Newest first.
  std::map<Index, Path, std::greater<>> list() const;

  Path folder_;
};

}  // namespace tutti::run
