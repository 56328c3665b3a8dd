#include "graph/evaluator.h"

namespace tutti {

Evaluator::Evaluator(Device& device, float* weights, Shapes shapes)
    : device_(device), weights_(weights), stream_(device.make_stream()) {
  if (shapes == Shapes::Varying) stream_->expect_varying_shapes();
}

void Evaluator::run(std::unique_ptr<const Graph> graph,
                    std::span<const std::vector<float>> inputs) {
  run(plan(std::move(graph)), inputs);
}

Plan Evaluator::plan(std::unique_ptr<const Graph> graph) const {
  return make_plan(std::move(graph), device_.traits(), 1);
}

void Evaluator::run(Plan plan, std::span<const std::vector<float>> inputs) {
  execution_.reset();
  plan_ = std::move(plan);
  const Index bytes = plan_.arena_bytes + bytes_of<double>(plan_.gathered_size);
  if (memory_.bytes() < bytes) {
    memory_ = {};
    memory_ = device_.allocate(bytes);
  }
  auto* arena = memory_.as<std::byte>();
  // The all-gather buffer needs no zeros: its one slot is this shard's own.
  const ShardMemory memory{.arena = arena,
                           .weights = weights_,
                           .gathered = reinterpret_cast<double*>(arena + plan_.arena_bytes)};
  execution_.emplace(plan_, memory, *stream_);
  execution_->feed(inputs);
  for (const Stretch& stretch : plan_.stretches) execution_->run(stretch);
}

void Evaluator::run_again(std::span<const std::vector<float>> inputs) {
  execution_->feed(inputs);
  for (Stretch stretch : plan_.stretches) {
    const Index first = std::max(stretch.steps.first, plan_.static_steps);
    stretch.steps = {first, stretch.steps.end() - first};
    execution_->run(stretch);
  }
}

Buffer upload(Device& device, Stream& stream, std::span<const float> values) {
  Buffer buffer = device.allocate(bytes_of<float>(std::ssize(values)));
  stream.write(buffer.as<float>(), values.data(), buffer.bytes());
  return buffer;
}

}  // namespace tutti
