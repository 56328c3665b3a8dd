#include "engine/step/shard_runner.h"

#include "device/launch.h"
#include "engine/cost/profile.h"
#include "engine/step/header_kernels.h"
#include "graph/inspection.h"

namespace tutti::engine {
namespace {

std::vector<std::vector<float>> silent_inputs(const Graph& graph) {
  std::vector<std::vector<float>> inputs;
  for (const Graph::Tensor& tensor : graph.tensors()) {
    if (tensor.source == Graph::Source::Input) inputs.emplace_back(element_count(tensor.shape));
  }
  return inputs;
}

}  // namespace

ShardRunner::ShardRunner(const ShardPlans& plans, Range own, Device& device,
                         Collectives& collectives, float* weights, const GradientSink& sink,
                         std::int64_t* counts, Profile* profile)
    : plans_(plans),
      device_(device),
      collectives_(collectives),
      weights_(weights),
      sink_(sink),
      counts_(counts),
      profile_(profile),
      gathered_(device.allocate(bytes_of<double>(plans.any().plan.gathered_size))) {
  if (!plans.any().plan.graph->effects().empty())
    gathered_copies_ = device.allocate(plans.micro_batches() * gathered_.bytes());
  for (Index shard = own.first; shard < own.end(); ++shard) {
    shards_.push_back({shard, device.allocate(plans.arena_bytes(shard)),
                       own.count > 1 ? device.make_stream() : nullptr});
  }
}

void ShardRunner::run_stretch(const Execution& execution, const Stretch& stretch) const {
  if (is_alone()) return execution.run(stretch);
  execution.stream().replay(reinterpret_cast<std::uintptr_t>(&stretch),
                            [&] { execution.run(stretch); });
}

void ShardRunner::warm_up() {
  collectives_.stream().zero(gathered_.as<void>(), gathered_.bytes());
  fork();
  for (const Shard& shard : shards_) {
    for (const ShardPlan* plan : plans_.of_shard(shard.number)) {
      const Execution run = execution(*plan, shard.number, shard.arena, stream_of(shard));
      run.feed(silent_inputs(*plan->plan.graph));
      for (const Stretch& stretch : plan->plan.stretches) run_stretch(run, stretch);
      add_counts(run);
      // Without sync points, one shard would read the all-gather buffer while another writes it.
      join(collectives_.stream());
      fork();
    }
  }
  if (gathered_copies_.bytes() > 0)
    collectives_.stream().zero(gathered_copies_.as<void>(), gathered_copies_.bytes());
}

void ShardRunner::feed(const Batch& batch, Index micro, const MicroInputs& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Label label(stream_of(shards_[i]), "feed");
    if (inputs[i]) execution(batch, micro, shards_[i]).feed(*inputs[i]);
  }
}

void ShardRunner::run(const Batch& batch, Index micro, const MicroInputs& inputs, void* terms,
                      const std::function<void(Range)>& finished) {
  const auto advance = [&](std::size_t place, std::size_t stretch) {
    const Execution run = execution(batch, micro, shards_[place]);
    if (profile_ == nullptr) {
      run_stretch(run, run.plan().stretches[stretch]);
    } else {
      run.run(run.plan().stretches[stretch], profile_);
    }
    if (stretch + 1 < run.plan().stretches.size()) return;
    add_counts(run);
    if (shards_[place].number > 0) return;
    const Value values = plans_.find(batch, micro, 0)->terms;
    run.stream().copy(terms, run.data(values), bytes_of<double>(values.count()));
  };
  Stream& stream = collectives_.stream();
  if (is_alone() && profile_ == nullptr) {
    std::vector<const ShardPlan*> plans;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      plans.push_back(inputs[i] ? plans_.find(batch, micro, shards_[i].number) : nullptr);
    }
    const auto* kind = &*recorded_.emplace(micro, std::move(plans)).first;
    // The shards are fed on their own streams, before and after.
    join(stream);
    stream.replay(reinterpret_cast<std::uintptr_t>(kind),
                  [&] { run_together(batch, inputs, advance, {}); });
    fork();
  } else {
    run_together(batch, inputs, advance, finished);
  }
  if (gathered_copies_.bytes() == 0) return;
  stream.copy(gathered_copies_.as<std::byte>() + micro * gathered_.bytes(), gathered_.as<void>(),
              gathered_.bytes());
}

void ShardRunner::add_counts(const Execution& run) const {
  const std::optional<Value>& counts = run.plan().graph->counts();
  if (!counts) return;
  const Index width = plans_.count_width();
  launch(
      run.stream(),
      AddCounts{static_cast<const double*>(run.data(*counts)), counts_, counts->extent(0), width},
      width);
}

// From the summed all-gather buffers, so a replica whose shards were all empty keeps up too.
void ShardRunner::update_statistics(Index micro_batches, int phases) {
  const Plan& plan = plans_.any(phases).plan;
  const Label label(collectives_.stream(), "running statistics");
  for (Index micro = 0; micro < micro_batches; ++micro) {
    std::set<int> updated;
    for (const auto& [statistic, gathered, apply] : plan.graph->effects()) {
      const int block = plan.data[gathered.id()];
      if (block < 0 || !updated.insert(statistic.id()).second) continue;
      const Index first =
          (micro * gathered_.bytes() + plan.blocks[block].offset) / bytes_of<double>(1);
      apply(collectives_.stream(), gathered_copies_.as<double>() + first, plan.shards, weights_);
    }
  }
}

std::vector<std::optional<Index>> ShardRunner::replay(const Batch& batch, Index micro,
                                                      const MicroInputs& inputs) {
  std::vector<Inspection> inspections(shards_.size(), Inspection(sink_.limit));
  feed(batch, micro, inputs);
  const auto advance = [&](std::size_t place, std::size_t stretch) {
    const Execution run = execution(batch, micro, shards_[place]);
    run.run(run.plan().stretches[stretch], &inspections[place]);
  };
  run_together(batch, inputs, advance, {});
  std::vector<std::optional<Index>> faults;
  faults.reserve(inspections.size());
  for (const Inspection& inspection : inspections) faults.push_back(inspection.first_fault());
  return faults;
}

std::optional<Index> ShardRunner::probe(const Batch& batch, Index micro, Index shard,
                                        const ShardInputs& inputs, Statistics statistics) {
  const ShardPlan& plan = *plans_.find(batch, micro, shard);
  const Shard& host = shards_.front();
  const bool fits = plan.plan.arena_bytes <= host.arena.bytes();
  const Buffer spare = fits ? Buffer() : device_.allocate(plan.plan.arena_bytes);
  float limit = sink_.limit;
  if (!probe_stream_) probe_stream_ = device_.make_stream();
  probe_stream_->wait_for(collectives_.stream());
  if (statistics == Statistics::OfItsOwn) {
    probe_stream_->zero(gathered_.as<void>(), gathered_.bytes());
    // Means are now over fewer examples, so each one's gradient is larger.
    limit *= static_cast<float>(batch.micro_batch(micro).count) /
             static_cast<float>(batch.shard(micro, shard).count);
  }
  const Execution run = execution(plan, shard, fits ? host.arena : spare, *probe_stream_);
  Inspection inspection(limit);
  run.feed(*inputs);
  for (const Stretch& stretch : plan.plan.stretches) run.run(stretch, &inspection);
  collectives_.stream().wait_for(*probe_stream_);
  fork();  // the arena may be fed next
  return inspection.first_fault();
}

void ShardRunner::run_together(const Batch& batch, const MicroInputs& inputs,
                               const std::function<void(std::size_t, std::size_t)>& advance,
                               const std::function<void(Range)>& finished) {
  collectives_.stream().zero(gathered_.as<void>(), gathered_.bytes());
  fork();
  const std::vector<Stretch>& stretches = plans_.any(batch.phases).plan.stretches;
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    for (std::size_t place = 0; place < inputs.size(); ++place) {
      if (inputs[place]) advance(place, i);
    }
    const auto& [steps, gathered, bucket] = stretches[i];
    if (gathered.count > 0) {
      join(collectives_.stream());
      const std::span words(gathered_.as<std::int64_t>() + gathered.first, gathered.count);
      if (!is_alone()) collectives_.queue_all_reduce(words, "a sum of batch statistics");
      if (profile_ != nullptr)
        profile_->record_all_reduce(collectives_, "sync points, with waiting");
      fork();
    }
    // The shards go on meanwhile. The last bucket waits for the end of the step.
    if (bucket.count > 0 && finished && i + 1 < stretches.size()) {
      join(collectives_.aside());
      finished(bucket);
    }
  }
  join(collectives_.stream());
}

Execution ShardRunner::execution(const ShardPlan& plan, Index number, const Buffer& arena,
                                 Stream& stream) const {
  GradientSink sink = sink_;
  sink.shard_faults += number;
  return {
      plan.plan, {arena.as<std::byte>(), weights_, gathered_.as<double>(), number, sink}, stream};
}

Execution ShardRunner::execution(const Batch& batch, Index micro, const Shard& shard) const {
  return execution(*plans_.find(batch, micro, shard.number), shard.number, shard.arena,
                   stream_of(shard));
}

void ShardRunner::fork() {
  for (const Shard& shard : shards_) stream_of(shard).wait_for(collectives_.stream());
}

void ShardRunner::join(Stream& waiter) {
  for (const Shard& shard : shards_) waiter.wait_for(stream_of(shard));
}

}  // namespace tutti::engine
