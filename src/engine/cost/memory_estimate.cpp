#include "engine/cost/memory_estimate.h"

#include <algorithm>
#include <map>

#include "core/resources.h"
#include "engine/measure_all.h"
#include "engine/step/feeder.h"

namespace tutti::engine {
namespace {

/// The libraries' code and plans, and the threads' stacks, which are not there before the first
/// step.
constexpr Index kLaterCodeBytes = Index{24} << 20;

Range own_shards(const TrainOptions& options, const Placement& placement) {
  return Replica::shards_of(options, placement.communicator->rank(),
                            placement.communicator->size());
}

/// What comes on top of the plans and the model.
struct Extras {
  Index for_shard = 0;
  Index for_replica = 0;
  /// For the stream of the sums, which a replica with several shards has.
  Index for_sums = 0;
};

Index fullest_device(const TrainOptions& options, const ShardPlans& plans,
                     std::span<const Placement> placements, const Extras& extras) {
  const Index model = ModelMemory::bytes_needed(options, plans.parameters());
  std::map<std::string, Index> by_device;
  Index most = 0;
  for (const Placement& placement : placements) {
    Index& bytes = by_device[placement.device->name()];
    if (&placement == &placements.front() || !shares_model(placements)) bytes += model;
    const Range shards = own_shards(options, placement);
    for (Index shard = shards.first; shard < shards.end(); ++shard)
      bytes += plans.arena_bytes(shard) + extras.for_shard;
    bytes += extras.for_replica + (shards.count > 1 ? extras.for_sums : 0);
    most = std::max(most, bytes);
  }
  return most;
}

/// A replica's inputs for the first step, which no other exceeds.
Index step_bytes(const Batch& batch, const ShardPlans& plans, Range shards) {
  Index bytes = 0;
  for (Index micro = 0; micro < batch.micro_batches; ++micro) {
    for (Index shard = shards.first; shard < shards.end(); ++shard) {
      if (const ShardPlan* plan = plans.find(batch, micro, shard))
        bytes += plan->plan.workload.fed_bytes;
    }
  }
  return bytes;
}

/// A checkpoint's arrays are there three times: as fetched, in PyTorch's layout, and as the file.
Index saving_bytes(const TrainOptions& options, const ParameterLayout& parameters) {
  return 3 * bytes_of<float>((1 + options.state_arrays()) * parameters.flat_size() +
                             (options.ema_decay ? 2 : 1) * parameters.range_of(0).count);
}

}  // namespace

bool shares_model(std::span<const Placement> placements) {
  return placements.size() > 1 && std::ranges::all_of(placements, [&](const Placement& each) {
           return each.communicator->shares_memory() && each.device == placements.front().device;
         });
}

MemoryEstimate estimate_memory(const Task& task, const TrainOptions& options,
                               const Batching& batching, const ShardPlans& plans,
                               std::span<const Placement> placements) {
  Device& device = *placements.front().device;
  const Index replicas = std::ssize(placements);
  MemoryEstimate estimate{.device_bytes = fullest_device(options, plans, placements, {}),
                          .device_is_host = device.is_host()};
  // The libraries may not even plan work that is far too large.
  if (estimate.device_bytes > device.capacity()) return estimate;
  device.enter();
  const Validation* validation = task.validation();
  const ValidationMemory item =
      validation != nullptr ? validation->memory(device.traits()) : ValidationMemory();
  const Index scratch = optimizer_scratch_bytes(options, plans.parameters());
  estimate.device_bytes = fullest_device(
      options, plans, placements,
      {.for_shard = device.workspace_bytes(plans.workload()),
       .for_replica = item.device_bytes + scratch,
       .for_sums = scratch > 0 ? device.workspace_bytes({.has_products = true}) : 0});

  const Batch batch = batching.batch(1);
  const Index steps = batching.length().steps;
  estimate.loaders =
      loader_count(replicas, step_bytes(batch, plans, own_shards(options, placements.front())));
  const Index values = plans.parameters().range_of(0).count;
  // The first replica keeps a copy of the best weights.
  estimate.host_bytes = resident_memory() + kLaterCodeBytes + bytes_of<float>(values);
  for (const Placement& placement : placements) {
    estimate.host_bytes += std::min<Index>(estimate.loaders + 1, steps) *
                           step_bytes(batch, plans, own_shards(options, placement));
  }
  const Index at_once = replicas * (std::min(estimate.loaders, kMaxValidationThreads) + 1);
  const Index scoring =
      validation != nullptr ? std::min(at_once, validation->size()) * item.item_bytes : 0;
  estimate.passing_bytes = std::max(scoring, saving_bytes(options, plans.parameters()));

  // The processes of one host may share its memory, and the estimate may be low.
  const Index spare = std::max<Index>(available_memory() - estimate.host_peak(), 0);
  estimate.cache_bytes = task.limit_cache(spare / 2, steps * batch.positions.count);
  return estimate;
}

}  // namespace tutti::engine
