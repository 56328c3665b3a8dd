// Plans a run, and trains it with one thread for each replica.
#pragma once

#include "engine/cost/memory_estimate.h"
#include "engine/distributed/job.h"
#include "engine/observer.h"
#include "engine/run.h"

namespace tutti::engine {

/// Of a whole batch.
struct StepCost {
  /// Of matrix products and convolutions, by their definitions.
  double flops = 0;
  Index sync_points = 0;
  Index gradient_bytes = 0;
  /// What each shard adds to the sums of all sync points.
  Index statistics_bytes = 0;
};

class Trainer {
 public:
  /// There may be no more placements than shards. Nothing is allocated on a device yet.
  Trainer(const Task& task, const TrainOptions& options, std::vector<Placement> placements);

  const optim::RunLength& length() const { return batching_.length(); }
  const ParameterLayout& parameters() const { return plans_.parameters(); }
  const std::vector<Placement>& placements() const { return placements_; }

  const MemoryEstimate& memory() const;
  StepCost step_cost() const;

  /// Has each device settle on its algorithms, and returns the first one's.
  const std::string& algorithms();

  /// Finds what would stop the run before its first step: too little memory, or bad initial
  /// weights. A run that `resumes` has no use for those.
  void prepare(bool resumes = false);

  /// Tests devices and links, then trains, once. If a replica fails, all stop, and this throws what
  /// the first to fail threw.
  Outcome train(Job& job, Observer& observer, const RunControls& controls = {});

 private:
  void check_memory() const;
  /// Adds what to do about it to a lack of memory.
  void with_advice(const std::function<void()>& work) const;
  [[noreturn]] void out_of_memory(const std::string& problem) const;

  const Task& task_;
  const TrainOptions& options_;
  std::vector<Placement> placements_;
  Batching batching_;
  ShardPlans plans_;
  std::shared_ptr<const std::vector<float>> initial_weights_;
  mutable std::optional<MemoryEstimate> memory_;
  std::optional<std::string> algorithms_;
};

}  // namespace tutti::engine
