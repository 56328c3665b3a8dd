#include "engine/trainer.h"

#include <algorithm>
#include <map>

#include "core/terminal.h"
#include "cpu/cpu_device.h"
#include "engine/self_test.h"
#include "engine/training_loop.h"

namespace tutti {

Trainer::Trainer(const Task& task, const TrainOptions& options, std::vector<Placement> placements)
    : task_(task),
      options_(options),
      placements_(std::move(placements)),
      batching_(options, task.epoch_size()),
      plans_(task, batching_, placements_.at(0).device->traits()) {}

Index Trainer::memory_bytes() const {
  std::map<std::string, Index> by_device;
  Index most = 0;
  for (const auto& [device, link] : placements_) {
    const Range shards = Replica::shards_of(options_, link->rank(), link->size());
    most = std::max(most,
                    by_device[device->name()] += Replica::bytes_needed(options_, plans_, shards));
  }
  return most;
}

void Trainer::prepare(bool resumes) {
  if (initial_weights_) return;
  if (options_.early_stop && options_.early_stop->earliest(length()) > length().steps) {
    warn(R"(train.early_stop.after lies past the end of the run; a bare number counts epochs)");
  }
  const Device& device = *placements_.front().device;
  if (memory_bytes() > device.capacity()) {
    out_of_memory(fmt::format("{} has {} of memory", device.name(), bytes_text(device.capacity())));
  }
  initial_weights_ = resumes ? std::vector<float>() : task_.initial_weights();
}

Outcome Trainer::train(Job& job, Observer& observer, const Course& course) {
  prepare(course.resume != nullptr);
  const Run run{task_, options_, batching_, plans_, course};
  const int loaders = std::clamp(available_cores() / static_cast<int>(placements_.size()), 2, 8);
  Outcome outcome;
  job.run(placements_, [&](const Placement& placement, std::shared_ptr<void>& state) {
    try {
      self_test(placements_, placement);
      const auto loop = std::make_shared<TrainingLoop>(
          run, placement, job.names(), placement.communicator->rank() == 0 ? &observer : nullptr);
      state = loop;
      const Outcome own = loop->train(*initial_weights_, loaders);
      if (&placement == &placements_.front()) outcome = own;
    } catch (const OutOfMemory& error) {
      out_of_memory(error.what());
    }
  });
  return outcome;
}

void Trainer::out_of_memory(const std::string& problem) const {
  throw OutOfMemory(
      "out of memory: {}; training needs {} on a device, and validation more for long files. "
      "Raise train.accumulate, or lower train.batch_size or {}",
      problem, bytes_text(memory_bytes()), task_.size_keys());
}

}  // namespace tutti
