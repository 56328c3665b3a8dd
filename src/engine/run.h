// What a run is given, and what it comes to.
#pragma once

#include <functional>
#include <limits>

#include "engine/checkpoint.h"
#include "engine/step/shard_plans.h"

namespace tutti::engine {

class Profile;
struct ModelMemory;

/// How one invocation of a run goes.
struct RunControls {
  const Checkpoint* resume = nullptr;
  Index stop_after = std::numeric_limits<Index>::max();
  /// The last step of the run before it was made longer, if that is to be validated as it was.
  Index earlier_end = 0;
  /// Asked by every replica, often. One yes pauses them all.
  std::function<bool()> pause = [] { return false; };
  /// Whether the observer gets models and checkpoints; and the weights after every step.
  bool saves = true;
  bool traces = false;
  /// Whether a step's sums are checked. A benchmark leaves some out, to see what that costs.
  std::function<bool(Index step)> checked = [](Index /*step*/) { return true; };
  /// Gets the times of the first replica.
  Profile* profile = nullptr;
};

/// What all replicas of a run have in common.
struct RunContext {
  const Task& task;
  const TrainOptions& options;
  const Batching& batching;
  const ShardPlans& plans;
  const RunControls& controls;
  /// For each replica.
  int loaders = 1;
  /// Null unless the replicas have one model between them.
  std::shared_ptr<ModelMemory> shared_model;
};

struct Outcome {
  bool paused = false;
  RunState state;
};

}  // namespace tutti::engine
