// The enhanced files that `evaluate --save-audio` writes.
#pragma once

#include <mutex>

#include "data/examples.h"
#include "recipe/table.h"

namespace tutti {

class SavedAudio {
 public:
  /// Throws an InputError if a file would fall on another, or on any audio that `data` names.
  SavedAudio(const Path& folder, const WholeFiles& files, const Table& data);

  /// Where each channel is an example, a file is written with the last of them. May be called from
  /// several threads at once.
  void add(Index example, Audio enhanced);

  Index size() const { return std::ssize(outputs_); }

 private:
  struct Output {
    Path path;
    Range examples;
    /// One for each of those.
    std::vector<Audio> parts;
    Index arrived = 0;
  };

  std::vector<Output> outputs_;
  std::mutex mutex_;
};

}  // namespace tutti
