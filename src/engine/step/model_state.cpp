#include "engine/step/model_state.h"

#include <algorithm>

#include "graph/fixed_point.h"
#include "optim/average.h"
#include "optim/gradient_norm.h"

namespace tutti::engine {
namespace {

Range overlap(Range a, Range b) {
  const Index first = std::max(a.first, b.first);
  return {first, std::max<Index>(std::min(a.end(), b.end()) - first, 0)};
}

/// In whole pieces of the norm, so that the number of replicas does not change its sums.
Range part_of(Index values, int rank, int replicas) {
  const Range pieces = Range{0, ceil_div(values, optim::kNormPiece)}.piece(rank, replicas);
  const Index first = std::min(pieces.first * optim::kNormPiece, values);
  return {first, std::min(pieces.end() * optim::kNormPiece, values) - first};
}

}  // namespace

ModelMemory::ModelMemory(const TrainOptions& options, Index values, Index header, Device& device)
    : weights(device.allocate(bytes_of<float>(values))),
      sums(device.allocate(bytes_of<std::int64_t>(header + values))),
      optimizer(device.allocate(options.optimizer.rule->state_arrays() * weights.bytes())),
      average(options.ema_decay ? device.allocate(weights.bytes()) : Buffer()),
      norm_scratch(device.allocate(bytes_of<double>(ceil_div(values, optim::kNormPiece)))),
      gradient(sums.as<std::int64_t>() + header) {}

Index ModelMemory::bytes_needed(const TrainOptions& options, Index values) {
  const Index arrays = (options.ema_decay ? 2 : 1) + options.optimizer.rule->state_arrays();
  return bytes_of<std::int64_t>(values) + arrays * bytes_of<float>(values);
}

ModelState::ModelState(const TrainOptions& options, const ParameterLayout& parameters,
                       std::shared_ptr<ModelMemory> memory, bool shared, Device& device,
                       Collectives& collectives)
    : options_(options),
      memory_(std::move(memory)),
      shared_(shared),
      collectives_(collectives),
      values_(parameters.flat_size()),
      part_(shared ? part_of(values_, collectives.rank(), collectives.size()) : Range{0, values_}) {
  Index scratch = 0;
  for (const Parameter& parameter : parameters.all()) {
    const auto [first, count] = parameter.range;
    const Range own = overlap({first, round_up(count, kFloatsAligned)}, part_);
    if (!parameter.is_learnt() || own.count == 0) continue;
    if (const Index needed = options.optimizer.rule->scratch_values(parameter); needed > 0) {
      if (own.first != first) continue;
      learnt_.push_back({parameter.range, parameter.shape.front()});
      scratch = std::max(scratch, needed);
    } else if (!learnt_.empty() && learnt_.back().rows == 0 &&
               learnt_.back().range.end() == first) {
      learnt_.back().range.count += own.count;
    } else {
      learnt_.push_back({own});
    }
  }
  if (scratch > 0) scratch_ = device.allocate(bytes_of<float>(scratch));
}

void ModelState::load(std::span<const float> weights, std::span<const float> optimizer,
                      std::span<const float> average) {
  if (!shared_ || collectives_.rank() == 0) {
    Stream& stream = collectives_.stream();
    const ModelMemory& m = *memory_;
    stream.zero(m.optimizer.as<void>(), m.optimizer.bytes());
    stream.write(m.optimizer.as<void>(), optimizer.data(), bytes_of<float>(std::ssize(optimizer)));
    stream.write(m.average.as<void>(), (average.empty() ? weights : average).data(),
                 m.average.bytes());
    stream.write(m.weights.as<void>(), weights.data(), m.weights.bytes());
  }
  thread_barrier();
}

void ModelState::clear_gradient() {
  thread_barrier();
  collectives_.stream().zero(memory_->gradient + part_.first, bytes_of<std::int64_t>(part_.count));
  thread_barrier();
}

void ModelState::queue_squared_norm(double* result) {
  auto* pieces = memory_->norm_scratch.as<double>();
  optim::queue_squared_pieces(collectives_.stream(), memory_->gradient + part_.first, part_.count,
                              pieces + part_.first / optim::kNormPiece);
  thread_barrier();
  optim::queue_sum_of_pieces(collectives_.stream(), pieces, ceil_div(values_, optim::kNormPiece),
                             result);
}

void ModelState::update(double gradient_scale, double lr, Index number) {
  Stream& stream = collectives_.stream();
  const Label label(stream, "optimizer");
  auto* weights = memory_->weights.as<float>();
  for (const auto& [range, rows] : learnt_) {
    const auto [first, count] = range;
    options_.optimizer.rule->apply(stream, {.weights = weights + first,
                                            .gradient = memory_->gradient + first,
                                            .state = memory_->optimizer.as<float>() + first,
                                            .state_stride = values_,
                                            .count = count,
                                            .gradient_scale = gradient_scale * fixed_point::kUnit,
                                            .lr = lr,
                                            .number = number,
                                            .rows = rows,
                                            .scratch = scratch_.as<float>()});
  }
  thread_barrier();
  if (!options_.ema_decay) return;
  // Only now, since the running statistics in this part may have come from another replica.
  optim::queue_average(stream, weights + part_.first, memory_->average.as<float>() + part_.first,
                       part_.count, *options_.ema_decay, number);
  thread_barrier();
}

void ModelState::thread_barrier() {
  if (shared_) collectives_.thread_barrier("a barrier over the shared weights");
}

}  // namespace tutti::engine
