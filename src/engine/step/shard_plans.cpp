#include "engine/step/shard_plans.h"

#include <algorithm>

namespace tutti::engine {

ShardPlans::ShardPlans(const Task& task, const TrainOptions& options, const Batching& batching,
                       const DeviceTraits& traits)
    : by_shard_(batching.batch(1).shards), micro_batches_(batching.batch(1).micro_batches) {
  for (const Batch& batch : batching.distinct_batches()) {
    for (Index micro = 0; micro < batch.micro_batches; ++micro) {
      for (Index shard = 0; shard < batch.shards; ++shard) {
        const Index examples = batch.shard(micro, shard).count;
        if (examples == 0) continue;
        const std::tuple key(batch.phases, examples, batch.share(micro));
        if (!plans_.contains(key)) {
          auto graph = std::make_unique<Graph>(Graph::Mode::Training, batch.phases);
          graph->sync_batch_norm(options.sync_batch_norm && batch.shards > 1);
          const Value terms = task.build(*graph, examples, batch.share(micro));
          plans_.emplace(key, ShardPlan{make_plan(std::move(graph), traits, batch.shards), terms});
        }
        const ShardPlan* plan = &plans_.at(key);
        if (std::ranges::count(by_shard_[shard], plan) == 0) by_shard_[shard].push_back(plan);
      }
    }
  }
}

const ShardPlan* ShardPlans::find(const Batch& batch, Index micro, Index shard) const {
  const Index examples = batch.shard(micro, shard).count;
  return examples == 0 ? nullptr : &plans_.at({batch.phases, examples, batch.share(micro)});
}

Index ShardPlans::count_width() const {
  const std::optional<Value>& counts = any().plan.graph->counts();
  return counts ? counts->count() / counts->extent(0) : 0;
}

Index ShardPlans::arena_bytes(Index shard) const {
  Index bytes = 0;
  for (const ShardPlan* used : by_shard_[shard]) bytes = std::max(bytes, used->plan.arena_bytes);
  return bytes;
}

Workload ShardPlans::workload() const {
  Workload all;
  for (const auto& entry : plans_) all.add(entry.second.plan.workload);
  return all;
}

}  // namespace tutti::engine
