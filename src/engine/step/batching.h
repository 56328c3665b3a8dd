// Which examples each step, micro-batch and shard gets. None of it depends on the replicas.
#pragma once

#include <vector>

#include "engine/train_options.h"

namespace tutti::engine {

/// One global batch, cut into micro-batches and each of those into shards.
struct Batch {
  /// From 1.
  Index epoch;
  /// Within the epoch's shuffled order.
  Range positions;
  /// Only those that hold examples.
  Index micro_batches;
  Index shards;
  /// How many take part in its step.
  int phases = 1;

  Range micro_batch(Index micro) const { return positions.piece(micro, micro_batches); }
  /// May be empty, but the first shard never is.
  Range shard(Index micro, Index shard) const { return micro_batch(micro).piece(shard, shards); }
  /// The micro-batch's weight in the loss.
  double share(Index micro) const {
    return static_cast<double>(micro_batch(micro).count) / static_cast<double>(positions.count);
  }
};

class Batching {
 public:
  Batching(const TrainOptions& options, Index epoch_size);

  const optim::RunLength& length() const { return length_; }
  /// Steps count from 1.
  Batch batch(Index step) const;
  /// One batch of each size that the run has, with each number of phases from the first step's on.
  std::vector<Batch> distinct_batches() const;
  std::vector<Index> examples(Index epoch, Range positions) const;

 private:
  const TrainOptions& options_;
  Index epoch_size_;
  optim::RunLength length_{};
};

}  // namespace tutti::engine
