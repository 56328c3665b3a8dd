// Loads one replica's shards of the coming steps in the background.
#pragma once

#include "core/prefetcher.h"
#include "core/resources.h"
#include "engine/run.h"
#include "engine/step/replica.h"

namespace tutti::engine {

struct LoadedStep {
  /// After a failure, every shard is empty.
  StepInputs inputs;
  /// Such as a file that has gone bad. It is thrown only once all replicas have saved.
  std::exception_ptr failure;
};

/// The threads that each of a process's replicas gets for loading: its share of the cores, as far
/// as memory allows each to hold `bytes` of inputs.
int loader_count(Index replicas, Index bytes, Index cores = available_cores(),
                 Index memory = available_memory());

class Feeder {
 public:
  /// Up to `ahead` steps load at once.
  Feeder(const RunContext& run, Range shards, Range steps, int ahead);

  LoadedStep next();

 private:
  LoadedStep load(Index step) const;

  const RunContext& run_;
  Range shards_;
  Prefetcher<LoadedStep> steps_;
};

}  // namespace tutti::engine
