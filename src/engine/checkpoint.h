// All that the rest of a run depends on. Randomness and the order of examples follow from the step.
#pragma once

#include <string>
#include <vector>

#include "core/metrics.h"
#include "optim/schedule.h"

namespace tutti::engine {

struct PhaseState {
  /// The accepted steps that it has taken part in.
  Index updates = 0;
  optim::Plateau plateau;
};

struct RunState {
  /// The steps taken, refused ones too.
  Index step = 0;
  /// Whether the last of them has had its validation and its row in the log.
  bool closed = true;
  Index refused = 0;
  Index refused_in_a_row = 0;
  /// For the next step; see gradient_scale.h.
  Index gradient_shift = 0;

  /// Sums over the accepted steps since the last row.
  Metrics window;
  std::vector<Index> window_counts;
  Index window_steps = 0;

  /// A score is the monitored value, negated if need be so that higher is better.
  std::optional<double> best_score;
  Index best_step = 0;
  std::vector<PhaseState> phases{PhaseState()};
  optim::Patience early_stop;
  /// Why the run ended before its last step; or empty.
  std::string stopped;
};

struct Checkpoint {
  RunState state;
  /// Of all phases, the model's first.
  std::vector<float> weights;
  /// The optimizer's arrays, one after another.
  std::vector<float> optimizer;
  /// Of the model alone, as is `best`. Empty without train.ema_decay.
  std::vector<float> average;
  /// Empty until a validation has chosen some.
  std::vector<float> best;

  /// Not one that the recipe asks for, so the next takes its place.
  bool provisional = false;

  /// It starts with what model files hold.
  const std::vector<float>& model() const { return average.empty() ? weights : average; }
};

}  // namespace tutti::engine
