// Ends a run when its monitored value has reached a target, or has stopped improving.
#pragma once

#include "optim/schedule.h"

namespace tutti::engine {

/// A validation metric that can pick the best model.
struct Monitor {
  /// Without the "valid." that recipes and logs put in front.
  std::string metric;
  bool higher_is_better = false;
  /// It is none of the task's own.
  bool external = false;

  /// Higher is better.
  double score(double value) const { return higher_is_better ? value : -value; }
};

/// A recipe's train.early_stop.
class EarlyStop {
 public:
  explicit EarlyStop(const recipe::Table& table);

  /// Takes in the score of the validation after `step`. Gives the reason to stop, or nothing.
  std::string judge(optim::Patience& patience, std::optional<double> score, const Monitor& monitor,
                    Index step, const optim::RunLength& length) const;

  /// The first step at which it may stop.
  Index earliest(const optim::RunLength& length) const {
    return after_.steps(length.steps_per_epoch);
  }

 private:
  std::optional<Index> patience_;
  double min_delta_ = 0;
  std::optional<double> target_;
  recipe::Interval after_{0};
};

}  // namespace tutti::engine
