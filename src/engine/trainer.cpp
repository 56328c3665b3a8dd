#include "engine/trainer.h"

#include <algorithm>
#include <map>

#include "core/resources.h"
#include "core/terminal.h"
#include "engine/guards/self_test.h"
#include "engine/training_loop.h"

namespace tutti::engine {

Trainer::Trainer(const Task& task, const TrainOptions& options, std::vector<Placement> placements)
    : task_(task),
      options_(options),
      placements_(std::move(placements)),
      batching_(options, task.epoch_size()),
      plans_(task, options, batching_, placements_.at(0).device->traits()) {}

const MemoryEstimate& Trainer::memory() const {
  if (!memory_) memory_ = estimate_memory(task_, options_, batching_, plans_, placements_);
  return *memory_;
}

StepCost Trainer::step_cost() const {
  const Batch batch = batching_.batch(1);
  const auto gathers = [](const Stretch& stretch) { return stretch.gathered.count > 0; };
  StepCost cost{
      .sync_points = batch.micro_batches *
                     std::ranges::count_if(plans_.any(batch.phases).plan.stretches, gathers),
      .gradient_bytes = bytes_of<std::int64_t>(parameters().flat_size()),
      .statistics_bytes = batch.micro_batches *
                          bytes_of<double>(plans_.any(batch.phases).plan.gathered_size) /
                          batch.shards};
  for (Index i = 0; i < batch.micro_batches * batch.shards; ++i) {
    const ShardPlan* shard = plans_.find(batch, i / batch.shards, i % batch.shards);
    if (shard == nullptr) continue;
    for (const Step& step : shard->plan.steps) cost.flops += step.flops;
  }
  return cost;
}

void Trainer::check_memory() const {
  const Device& device = *placements_.front().device;
  const MemoryEstimate& needed = memory();
  if (needed.device_bytes + (device.is_host() ? needed.host_bytes : 0) > device.capacity()) {
    out_of_memory(fmt::format("{} has {} of memory", device.name(), bytes_text(device.capacity())));
  }
  if (needed.host_bytes > available_memory()) {
    throw OutOfMemory(
        "out of memory: the host has {}, and loading needs {}; lower train.batch_size or {}",
        bytes_text(available_memory()), bytes_text(needed.host_bytes), task_.size_keys());
  }
}

const std::string& Trainer::algorithms() {
  if (algorithms_) return *algorithms_;
  check_memory();
  const Workload work = plans_.workload();
  for (const auto& [device, link] : placements_) {
    device->enter();
    std::string own;
    with_advice([&, &on = *device] { own = on.choose_algorithms(work); });
    if (!algorithms_) algorithms_ = own;
    if (own == *algorithms_) continue;
    warn(fmt::format("{} differs from {} in {}, so the bits will depend on which runs each shard",
                     device->name(), placements_.front().device->name(),
                     algorithm_difference(own, *algorithms_)));
  }
  placements_.front().device->enter();
  return algorithms_.value();
}

void Trainer::with_advice(const std::function<void()>& work) const {
  try {
    work();
  } catch (const OutOfMemory& error) {
    out_of_memory(error.what());
  }
}

void Trainer::prepare(bool resumes) {
  if (initial_weights_) return;
  if (options_.early_stop && options_.early_stop->earliest(length()) > length().steps) {
    warn(R"(train.early_stop.after lies past the end of the run; a bare number counts epochs)");
  }
  if (const Phase& last = options_.phases.back(); last.first_step > length().steps) {
    warn(fmt::format("the {} would start at step {}, past the end of the run", last.name,
                     last.first_step));
  }
  check_memory();
  if (memory().host_peak() > available_memory()) {
    warn(fmt::format("validating or saving may need {}, and this process may hold only {}",
                     bytes_text(memory().host_peak()), bytes_text(available_memory())));
  }
  initial_weights_ = std::make_shared<std::vector<float>>(resumes ? std::vector<float>()
                                                                  : task_.initial_weights());
}

Outcome Trainer::train(Job& job, Observer& observer, const RunControls& controls) {
  prepare(controls.resume != nullptr);
  algorithms();
  RunContext run{task_, options_, batching_, plans_, controls, memory().loaders};
  with_advice([&] {
    if (!shares_model(placements_)) return;
    run.shared_model =
        std::make_shared<ModelMemory>(options_, parameters(), 0, *placements_.front().device);
  });
  // The last replica to start frees them.
  std::vector initial(placements_.size(), std::exchange(initial_weights_, nullptr));
  Outcome outcome;
  job.run(placements_, [&](const Placement& placement, std::shared_ptr<void>& state) {
    with_advice([&] {
      self_test(placements_, placement);
      const auto loop = std::make_shared<TrainingLoop>(
          run, placement, job.names(), placement.communicator->rank() == 0 ? &observer : nullptr);
      state = loop;
      const Outcome own = loop->train(std::move(initial[&placement - placements_.data()]));
      if (&placement == &placements_.front()) outcome = own;
    });
  });
  return outcome;
}

void Trainer::out_of_memory(const std::string& problem) const {
  throw OutOfMemory(
      "out of memory: {}; training needs {} on a device. "
      "Raise train.accumulate, or lower train.batch_size or {}",
      problem, bytes_text(memory().device_peak()), task_.size_keys());
}

}  // namespace tutti::engine
