// How much memory a run will come to hold.
#pragma once

#include "device/communicator.h"
#include "engine/step/shard_plans.h"

namespace tutti::engine {

struct MemoryEstimate {
  /// On the fullest device: the model, each shard's tensors and workspace, and validation.
  Index device_bytes = 0;
  /// Of the process, beside that: what it holds already, and the batches that are loaded ahead.
  Index host_bytes = 0;
  /// On the host too, but only now and then: for scoring or for saving.
  Index passing_bytes = 0;
  Index cache_bytes = 0;
  /// For each replica.
  int loaders = 0;
  bool device_is_host = false;

  /// The most that the process holds in the host's memory.
  Index host_peak() const {
    return host_bytes + passing_bytes + cache_bytes + (device_is_host ? device_bytes : 0);
  }
  /// The most that the fullest device holds.
  Index device_peak() const { return device_is_host ? host_peak() : device_bytes; }
};

/// Whether the replicas have one model between them.
bool shares_model(std::span<const Placement> placements);

/// Also holds the task's cache to what the rest leaves of the host's memory.
MemoryEstimate estimate_memory(const Task& task, const TrainOptions& options,
                               const Batching& batching, const ShardPlans& plans,
                               std::span<const Placement> placements);

}  // namespace tutti::engine
