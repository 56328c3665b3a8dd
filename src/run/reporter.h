// What a run tells whatever keeps its samples and pages up to date. No run depends on any of that,
// so nothing here throws.
#pragma once

#include "core/json.h"
#include "engine/run.h"
#include "evaluate/scoring.h"
#include "run/folder_lock.h"

namespace tutti::run {

class Reporter {
 public:
  virtual ~Reporter() = default;

  /// Takes away what shows later steps. It comes first, once the log has been rewound.
  virtual void rewind_to(Index step) = 0;
  virtual void log(const Json& row) = 0;
  virtual void validated(Index step, const evaluate::Scoring& scoring,
                         std::span<const double> scores, Evaluator& evaluator, bool best) = 0;
  /// Writes the report if it is due.
  virtual void now_and_then(const std::function<Json()>& status) = 0;
  /// After training: makes the samples those of the best model, unless they are.
  virtual void show_best(const engine::Outcome& outcome, const evaluate::Scoring& scoring,
                         Device& device) = 0;
  /// From any thread.
  virtual void write_report(const Json& status) const = 0;
};

using MakeReporter = std::unique_ptr<Reporter> (*)(const FolderLock& folder,
                                                   const ParameterLayout& parameters, Index steps);

}  // namespace tutti::run
