// A recipe's seed and its [train], [optimizer] and [schedule] tables.
#pragma once

#include <vector>

#include "engine/early_stop.h"
#include "optim/optimizer.h"

namespace tutti::engine {

constexpr double kUsualTimeoutSeconds = 300;

struct TrainOptions {
  /// With `fixed_length`, the recipe need not say how long to train, and is overruled if it does.
  TrainOptions(const recipe::Table& recipe, const std::vector<Monitor>& monitors,
               std::optional<Index> fixed_length = std::nullopt);

  std::uint64_t seed;
  optim::Optimizer optimizer;
  optim::Schedule schedule;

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
