// Keeps what people look at up to date: samples/, tensorboard/ and report.html. No run depends on
// any of it, so nothing here throws; each part warns of its first failure.
#pragma once

#include <atomic>

#include "core/duration.h"
#include "engine/run.h"
#include "report/tensorboard/event_folder.h"
#include "run/folder_lock.h"
#include "run/reporter.h"

namespace tutti::report {

class LiveReport final : public run::Reporter {
 public:
  LiveReport(const run::FolderLock& lock, const ParameterLayout& parameters, Index steps)
      : lock_(lock), files_(lock.pinned()), parameters_(parameters), steps_(steps) {}

  void rewind_to(Index step) override;
  void log(const Json& row) override;
  void validated(Index step, const evaluate::Scoring& scoring, std::span<const double> scores,
                 Evaluator& evaluator, bool best) override;
  void now_and_then(const std::function<Json()>& status) override;
  void show_best(const engine::Outcome& outcome, const evaluate::Scoring& scoring,
                 Device& device) override;
  void write_report(const Json& status) const override;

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

  const run::FolderLock& lock_;
  run::RunFiles files_;
  const ParameterLayout& parameters_;
  Index steps_;
  /// Empty after a failure: a reader would stop at the broken record.
  std::optional<EventFolder> events_;
  Index samples_step_ = 0;
  /// What the best model's validation measured, if that was in this invocation.
  std::vector<double> best_scores_;
  Allowance galleries_{1};
  Allowance reports_{30};
  mutable std::array<std::atomic<bool>, kParts> warned_{};
};

std::unique_ptr<run::Reporter> make_live_report(const run::FolderLock& folder,
                                                const ParameterLayout& parameters, Index steps);

}  // namespace tutti::report
