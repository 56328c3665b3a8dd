// A program of the user's that scores a pair of audio files, as --external names it.
#pragma once

#include <optional>
#include <vector>

#include "core/files.h"

namespace tutti::evaluate {

struct ExternalScore {
  std::optional<double> score;
  /// Why there is none, such as "exited with status 1: no speech".
  std::string failure;
};

class ExternalScorer {
 public:
  /// From NAME=COMMAND.
  explicit ExternalScorer(const std::string& argument);

  const std::string& name() const { return name_; }
  const std::string& command() const { return command_; }

  /// Throws an InputError if the program cannot be started.
  ExternalScore score(const Path& reference, const Path& estimate, double timeout_seconds) const;

 private:
  std::string name_;
  std::string command_;
  std::vector<std::string> words_;
};

}  // namespace tutti::evaluate
