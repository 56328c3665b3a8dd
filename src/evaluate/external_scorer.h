// A program of the user's that scores audio files, as --external names it.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "core/files.h"

namespace tutti::evaluate {

struct ScoredFiles {
  /// Empty if there is none.
  Path reference;
  Path estimate;
};

struct ExternalScore {
  std::optional<double> score;
  /// Why there is none, such as "exited with status 1: no speech".
  std::string failure;
};

struct ScorerControls {
  /// For each file.
  double timeout_seconds;
  /// The most programs that run at once.
  int programs;
  /// Called often, from several threads. It may throw.
  std::function<void()> go_on = [] {};
};

class ExternalScorer {
 public:
  /// From NAME=COMMAND.
  explicit ExternalScorer(const std::string& argument);

  const std::string& name() const { return name_; }
  const std::string& command() const { return command_; }
  const std::vector<std::string>& words() const { return words_; }
  bool needs_reference() const;

  /// One for each. Throws an InputError if the program cannot be started.
  std::vector<ExternalScore> score(std::span<const ScoredFiles> files,
                                   const ScorerControls& controls) const;

 private:
  bool mentions(std::string_view mark) const { return command_.find(mark) != std::string::npos; }
  bool takes_lists() const;
  /// In one process. A failure of that is the failure of each file.
  std::vector<ExternalScore> run(std::span<const ScoredFiles> files, const ScorerControls& controls,
                                 bool& failed) const;
  std::vector<ExternalScore> score_together(std::span<const ScoredFiles> files,
                                            const ScorerControls& controls) const;

  std::string name_;
  std::string command_;
  std::vector<std::string> words_;
};

/// Refuses a name that comes twice, or is `taken`.
std::vector<ExternalScorer> read_scorers(const std::vector<std::string>& arguments,
                                         std::set<std::string> taken);

}  // namespace tutti::evaluate
