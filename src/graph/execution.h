// Runs a plan for one shard, in memory that the caller owns. Nothing here allocates on the device.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "graph/plan.h"

namespace tutti {

/// Where a shard's parameter gradients go.
struct GradientSink {
  /// Fixed-point, laid out like the weights.
  std::int64_t* total = nullptr;
  /// Counts of values that were not finite or reached `limit`: for each parameter, and this shard.
  std::int64_t* parameter_faults = nullptr;
  std::int64_t* shard_faults = nullptr;
  float limit = 0;
  /// If several threads add into `total`, each holds one of these for the piece that it is at.
  std::span<std::mutex> locks;
  /// On the device: what each value is multiplied by first. Null for 1.
  const float* gain = nullptr;
};

struct ShardMemory {
  std::byte* arena = nullptr;
  float* weights = nullptr;
  /// Zero before the first stretch, and shared by the shards of a replica.
  double* gathered = nullptr;
  Index shard = 0;
  GradientSink gradient;
};

class Execution;

/// Sees each step of a plan with all its memory in place.
class StepWatcher {
 public:
  virtual ~StepWatcher() = default;
  virtual void before(const Execution& execution, Index step) = 0;
  virtual void after(const Execution& execution, Index step) = 0;
};

class Execution {
 public:
  Execution(const Plan& plan, const ShardMemory& memory, Stream& stream)
      : plan_(plan), memory_(memory), stream_(stream) {}

  /// Starts a run. `inputs` are in the order in which the graph declared them.
  void feed(std::span<const std::vector<float>> inputs) const;
  /// The same from the device's own memory, which also has a copy of each of the graph's constants.
  void feed_from_device(std::span<const float* const> inputs,
                        std::span<const float* const> constants) const;
  void run(const Stretch& stretch, StepWatcher* watcher = nullptr) const;

  const Plan& plan() const { return plan_; }
  Stream& stream() const { return stream_; }
  std::byte* address(int block) const;

  /// The device addresses of a kept value, and of a differentiable input's gradient.
  const void* data(Value value) const { return address(plan_.data[value.id()]); }
  const void* gradient(Value input) const;

 private:
  class StepPass;

  void run_step(const Step& step) const;
  void add_gradients(const Step& step) const;
  void accumulate(std::span<const Step> group) const;

  const Plan& plan_;
  ShardMemory memory_;
  Stream& stream_;
  /// Kept, so that only the first run allocates.
  mutable std::vector<Upload> uploads_;
};

}  // namespace tutti
