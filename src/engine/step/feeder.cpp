#include "engine/step/feeder.h"

#include <algorithm>

#include "core/heartbeat.h"

namespace tutti::engine {

int loader_count(Index replicas, Index bytes, Index cores, Index memory) {
  const Index most_ahead = std::min(Index{2} << 30, memory / (8 * replicas));
  const Index fitting = most_ahead / std::max<Index>(bytes, 1);
  return static_cast<int>(std::max<Index>(std::min(cores / replicas, fitting), 2));
}

Feeder::Feeder(const RunContext& run, Range shards, Range steps, int ahead)
    : run_(run),
      shards_(shards),
      steps_(steps, ahead, [this, heartbeat = Beating::current()](Index step) {
        const Beating beating(heartbeat);
        return load(step);
      }) {}

LoadedStep Feeder::next() {
  now_doing("loading data");
  LoadedStep loaded = steps_.next();
  now_doing("computing");
  return loaded;
}

LoadedStep Feeder::load(Index step) const {
  const Batch batch = run_.batching.batch(step);
  StepInputs inputs(batch.micro_batches);
  try {
    for (Index micro = 0; micro < batch.micro_batches; ++micro) {
      for (Index shard = shards_.first; shard < shards_.end(); ++shard) {
        const auto examples = run_.batching.examples(batch.epoch, batch.shard(micro, shard));
        inputs[micro].push_back(examples.empty() ? nullptr
                                                 : run_.task.load(step, batch.epoch, examples));
        beat();
      }
    }
  } catch (const std::exception&) {
    return {StepInputs(batch.micro_batches), std::current_exception()};
  }
  return {std::move(inputs)};
}

}  // namespace tutti::engine
