// Keeps what people look at up to date: samples/, tensorboard/ and report.html. No run depends on
// any of it, so nothing here throws; each part warns of its first failure.
#pragma once

#include <atomic>

#include "core/duration.h"
#include "engine/run.h"
#include "report/event_folder.h"
#include "report/folder_lock.h"

namespace tutti {

class Showcase {
 public:
  Showcase(const FolderLock& lock, const ParameterLayout& parameters, Index steps)
      : lock_(lock), files_(lock.pinned()), parameters_(parameters), steps_(steps) {}

  /// Takes away what shows later steps. It comes first, once the log has been rewound.
  void rewind_to(Index step);
  void log(const Json& row);
  void validated(Index step, const Scoring& scoring, std::span<const double> table,
                 Evaluator& evaluator, bool best);
  /// Writes the report if it is due.
  void now_and_then(const std::function<Json()>& status);

  /// After training: makes the samples those of the best model, unless they are.
  void show_best(const Outcome& outcome, const Scoring& scoring, Device& device);
  /// From any thread.
  void write_report(const Json& status) const;

 private:
  /// Holds work that can wait to a small share of the time.
  class Allowance {
   public:
    explicit Allowance(double least_gap) : least_gap_(least_gap) {}
    bool is_due() const { return watch_.seconds() >= due_at_; }
    void spend(const std::function<void()>& work);

   private:
    Stopwatch watch_;
    double least_gap_;
    double due_at_ = 2;
  };

  enum Part { kSamples, kEvents, kReport, kParts };

  bool attempt(Part part, const std::function<void()>& work) const;
  void add_event(const std::function<void(EventFolder&)>& add);
  void keep_samples(const Gallery& gallery);

  const FolderLock& lock_;
  RunFiles files_;
  const ParameterLayout& parameters_;
  Index steps_;
  /// Empty after a failure: a reader would stop at the broken record.
  std::optional<EventFolder> events_;
  Index samples_step_ = 0;
  /// What the best model's validation measured, if that was in this sitting.
  std::vector<double> best_table_;
  Allowance galleries_{1};
  Allowance reports_{30};
  mutable std::array<std::atomic<bool>, kParts> warned_{};
};

}  // namespace tutti
