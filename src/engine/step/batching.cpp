#include "engine/step/batching.h"

#include <algorithm>

#include "core/error.h"
#include "core/random.h"

namespace tutti::engine {

Batching::Batching(const TrainOptions& options, Index epoch_size)
    : options_(options), epoch_size_(epoch_size) {
  const Index steps_per_epoch = options.drop_last ? epoch_size / options.batch_size
                                                  : ceil_div(epoch_size, options.batch_size);
  if (steps_per_epoch == 0) {
    throw InputError(
        "train.drop_last leaves no batch: an epoch has {} examples and train.batch_size is {}",
        epoch_size, options.batch_size);
  }
  length_ = {options.length.steps(steps_per_epoch), steps_per_epoch};
}

Batch Batching::batch(Index step) const {
  const Index first = (step - 1) % length_.steps_per_epoch * options_.batch_size;
  const Index count = std::min(options_.batch_size, epoch_size_ - first);
  const auto has_begun = [&](const Phase& phase) { return phase.first_step <= step; };
  return {.epoch = (step - 1) / length_.steps_per_epoch + 1,
          .positions = {first, count},
          .micro_batches = std::min(options_.accumulate, count),
          .shards = options_.shards,
          .phases = static_cast<int>(std::ranges::count_if(options_.phases, has_begun))};
}

std::vector<Batch> Batching::distinct_batches() const {
  Batch first = batch(1);
  Batch last = batch(std::min(length_.steps, length_.steps_per_epoch));
  std::vector<Batch> batches;
  for (; first.phases <= std::ssize(options_.phases); ++first.phases) {
    last.phases = first.phases;
    batches.push_back(first);
    if (last.positions.count != first.positions.count) batches.push_back(last);
  }
  return batches;
}

std::vector<Index> Batching::examples(Index epoch, Range positions) const {
  std::vector<Index> numbers(positions.count);
  for (Index i = 0; i < positions.count; ++i) {
    numbers[i] = shuffled(positions.first + i, epoch_size_, options_.seed, epoch);
  }
  return numbers;
}

}  // namespace tutti::engine
