#include "library/loss_runner.h"

#include <atomic>
#include <future>

#include "device/launch.h"
#include "graph/evaluator.h"
#include "library/loss_total_kernels.h"
#include "ops/shape/split_channels.h"

namespace tutti {
namespace {

/// Every shard adds up the sums of all, so many more would cost more than they gain.
constexpr Index kMostLossShards = 64;
constexpr std::size_t kMostLossPlans = 64;
/// Starting a thread takes about as long as the loss of this many samples.
constexpr Index kValuesForAThread = 4096;

}  // namespace

Value loss_of_rows(const losses::LossSet& losses, Value estimate, Value reference,
                   Index sample_rate) {
  const Index channels = losses.needs_stereo() ? 2 : 1;
  const Value joined = ops::join_channels(estimate, channels);
  return losses.build(joined, ops::join_channels(reference, channels), 1, sample_rate);
}

LossRunner::LossRunner(Device& device, const losses::LossSet& losses, Index sample_rate)
    : device_(device), losses_(losses), sample_rate_(sample_rate) {
  streams_.push_back(device.make_stream());
  // Batches are often as long as their longest clip.
  stream().expect_varying_shapes();
}

const LossRunner::ShardPlan& LossRunner::plan_for(const Key& key) {
  if (const auto known = plans_.find(key); known != plans_.end()) return known->second;
  const auto [rows, samples, shards, backward] = key;
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Shape shape{rows, samples, 1};
  const Value estimate = backward ? graph->differentiable_input(shape) : graph->input(shape);
  const Value terms = loss_of_rows(losses_, estimate, graph->input(shape), sample_rate_);
  ShardPlan planned{make_plan(std::move(graph), device_.traits(), shards), estimate, terms};
  for (const std::vector<float>& constant : planned.plan.graph->constants()) {
    Buffer& held = constants_[constant];
    if (held.bytes() == 0) held = upload(device_, stream(), constant);
    planned.constants.push_back(held.as<float>());
  }
  return plans_.emplace(key, std::move(planned)).first->second;
}

void LossRunner::cut_into_shards(const LossCall& call) {
  shards_.clear();
  if (plans_.size() > kMostLossPlans) plans_.clear();
  const Index together = losses_.needs_stereo() ? 2 : 1;
  const Index groups = call.shape.examples * call.shape.channels / together;
  const Index count = device_.is_host() ? std::min(groups, kMostLossShards) : 1;
  const Index samples = call.shape.samples;
  Index arena = 0;
  for (Index i = 0; i < count; ++i) {
    const Index first = i * groups / count * together;
    const Index rows = (i + 1) * groups / count * together - first;
    const ShardPlan& planned = plan_for({rows, samples, count, call.gradient != nullptr});
    shards_.push_back({&planned, {first * samples, rows * samples}});
    arena = std::max(arena, round_up(planned.plan.arena_bytes, kAlignment));
  }
  const Index bytes = count * arena + bytes_of<double>(shards_.front().planned->plan.gathered_size);
  if (memory_.bytes() < bytes) {
    // With room to spare, since it must wait for the work that uses the old memory.
    const Index wanted = std::max(bytes, memory_.bytes() / 4 * 5);
    stream().read(nullptr, nullptr, 0);
    memory_ = {};
    memory_ = device_.allocate(wanted);
  }
  // Each shard writes its own slots of the all-gather buffer, so that needs neither zeros nor a
  // sum.
  auto* gathered = reinterpret_cast<double*>(memory_.as<std::byte>() + count * arena);
  for (Index i = 0; i < count; ++i) {
    shards_[i].memory = {
        .arena = memory_.as<std::byte>() + i * arena, .gathered = gathered, .shard = i};
  }
}

void LossRunner::run_stretch(const Shard& shard, std::size_t stretch, const LossCall& call,
                             Stream& stream) {
  const ShardPlan& planned = *shard.planned;
  const Execution execution(planned.plan, shard.memory, stream);
  const Index first = shard.values.first;
  if (stretch == 0) {
    execution.feed_from_device(std::array{call.estimate + first, call.reference + first},
                               planned.constants);
  }
  execution.run(planned.plan.stretches[stretch]);
  if (call.gradient != nullptr && stretch + 1 == planned.plan.stretches.size()) {
    stream.copy(call.gradient + first, execution.gradient(planned.estimate),
                bytes_of<float>(shard.values.count));
  }
}

void LossRunner::run(const LossCall& call, Index threads) {
  cut_into_shards(call);
  threads = std::min(
      {threads, std::ssize(shards_), ceil_div(shards_.back().values.end(), kValuesForAThread)});
  while (std::ssize(streams_) < threads) streams_.push_back(device_.make_stream());

  // Threads live for one stretch. A pool would not survive the fork of a data loader.
  for (std::size_t stretch = 0; stretch < shards_.front().planned->plan.stretches.size();
       ++stretch) {
    std::atomic<std::size_t> next = 0;
    const auto take_shards = [&](Index thread) {
      if (thread > 0) device_.enter();
      for (std::size_t i = next++; i < shards_.size(); i = next++) {
        run_stretch(shards_[i], stretch, call, *streams_[thread]);
      }
    };
    std::vector<std::future<void>> others(threads - 1);
    for (Index i = 1; i < threads; ++i)
      others[i - 1] = std::async(std::launch::async, take_shards, i);
    take_shards(0);
    for (std::future<void>& other : others) other.get();
  }

  if (call.total == nullptr) return;
  LossTotal kernel{terms_on_device(), call.total, {}, losses_.term_count()};
  for (Index i = 0; i < kernel.count; ++i) kernel.weights.at(i) = losses_.terms()[i].weight;
  launch(stream(), kernel, 1);
}

const double* LossRunner::terms_on_device() const {
  const Shard& shard = shards_.front();
  return static_cast<const double*>(
      Execution(shard.planned->plan, shard.memory, stream()).data(shard.planned->terms));
}

Metrics LossRunner::terms() const {
  std::vector<double> values(losses_.term_count());
  stream().read(values.data(), terms_on_device(), bytes_of<double>(std::ssize(values)));
  return losses_.describe(values);
}

}  // namespace tutti
