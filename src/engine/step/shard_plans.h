// The plan of every kind of shard that a run has, made once and shared by all replicas.
#pragma once

#include <map>

#include "engine/step/batching.h"
#include "engine/task.h"

namespace tutti::engine {

struct ShardPlan {
  Plan plan;
  Value terms;
};

class ShardPlans {
 public:
  ShardPlans(const Task& task, const TrainOptions& options, const Batching& batching,
             const DeviceTraits& traits);

  /// Null for an empty shard.
  const ShardPlan* find(const Batch& batch, Index micro, Index shard) const;

  /// All plans of as many phases agree on their parameters, terms and collectives. So even a
  /// replica whose shards are all empty knows what to take part in.
  const ShardPlan& any(int phases) const { return plans_.lower_bound({phases, 0, 0})->second; }
  /// With all phases.
  const ShardPlan& any() const { return plans_.rbegin()->second; }
  const ParameterLayout& parameters() const { return any().plan.graph->parameters(); }
  /// How many numbers each example tallies.
  Index count_width() const;
  Index micro_batches() const { return micro_batches_; }

  /// Those that this shard runs at some time, and the arena that fits them all.
  const std::vector<const ShardPlan*>& of_shard(Index shard) const { return by_shard_[shard]; }
  Index arena_bytes(Index shard) const;
  /// Of all shards.
  Workload workload() const;

 private:
  /// By number of phases, number of examples and weight in the loss.
  std::map<std::tuple<int, Index, double>, ShardPlan> plans_;
  std::vector<std::vector<const ShardPlan*>> by_shard_;
  Index micro_batches_;
};

}  // namespace tutti::engine
