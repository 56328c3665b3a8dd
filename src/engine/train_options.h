// A recipe's seed and its [train], [optimizer] and [schedule] tables.
#pragma once

#include <vector>

#include "engine/early_stop.h"
#include "optim/optimizer.h"

namespace tutti::engine {

constexpr double kUsualTimeoutSeconds = 300;

/// How one network of a step learns. All phases find their gradients at the same weights.
struct Phase {
  /// From the `optimizer` and `schedule` in `table`.
  Phase(std::string title, const recipe::Table& table, Index first = 1);

  /// What the log calls one of its metrics.
  std::string key(const char* metric) const { return name.empty() ? metric : name + "." + metric; }

  /// Of its network; empty for the model.
  std::string name;
  optim::Optimizer optimizer;
  optim::Schedule schedule;
  /// Earlier steps do without it, and its schedule starts here. No phase starts before the last.
  Index first_step;
};

/// What `train.monitor` may name.
struct Monitors {
  std::vector<Monitor> known;
  /// Whether any other name is taken for a score that comes from outside.
  bool open = false;
};

struct TrainOptions {
  /// With `fixed_length`, the recipe need not say how long to train, and is overruled if it does.
  TrainOptions(const recipe::Table& recipe, const Monitors& monitors,
               std::optional<Index> fixed_length = std::nullopt);

  bool needs_validation() const;
  bool depends_on_length() const;
  /// The most that any phase's optimizer keeps.
  Index state_arrays() const;

  std::uint64_t seed;
  /// The model's, and any that the task adds.
  std::vector<Phase> phases;

  Index batch_size = 0;
  Index shards = 0;
  Index accumulate = 0;
  bool drop_last = false;
  /// For products and convolutions on a GPU.
  bool tf32 = false;
  bool sync_batch_norm = true;
  /// Of the moving average of the weights, if there is one.
  std::optional<double> ema_decay;

  recipe::Interval length;
  recipe::Interval validate_every;
  recipe::Interval log_every;
  Monitor monitor;
  std::optional<EarlyStop> early_stop;

  /// Checkpoints go by one of these.
  std::optional<recipe::Interval> checkpoint_every;
  double checkpoint_seconds = std::numeric_limits<double>::infinity();
  /// Empty for all.
  std::optional<Index> keep_checkpoints;
  Index max_refused_steps = 0;
  double timeout_seconds = 0;
};

}  // namespace tutti::engine
