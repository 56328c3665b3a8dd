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
Range part_of(Range whole, int rank, int replicas) {
  const Range pieces = Range{0, ceil_div(whole.count, optim::kNormPiece)}.piece(rank, replicas);
  const Index first = std::min(pieces.first * optim::kNormPiece, whole.count);
  return {whole.first + first, std::min(pieces.end() * optim::kNormPiece, whole.count) - first};
}

/// 0 unless its optimizer takes it as a whole.
Index scratch_values(const TrainOptions& options, const Parameter& parameter) {
  const optim::UpdateRule& rule = *options.phases[parameter.phase].optimizer.rule;
  return parameter.is_learnt() ? rule.scratch_values(parameter) : 0;
}

Index average_bytes(const TrainOptions& options, const ParameterLayout& parameters) {
  return options.ema_decay ? bytes_of<float>(parameters.range_of(0).count) : 0;
}

}  // namespace

Index optimizer_scratch_bytes(const TrainOptions& options, const ParameterLayout& parameters) {
  Index most = 0;
  for (const Parameter& each : parameters.all())
    most = std::max(most, scratch_values(options, each));
  return bytes_of<float>(most);
}

ModelMemory::ModelMemory(const TrainOptions& options, const ParameterLayout& parameters,
                         Index header, Device& device)
    : weights(device.allocate(bytes_of<float>(parameters.flat_size()))),
      sums(device.allocate(bytes_of<std::int64_t>(header + parameters.flat_size()))),
      optimizer(device.allocate(options.state_arrays() * weights.bytes())),
      average(options.ema_decay ? device.allocate(average_bytes(options, parameters)) : Buffer()),
      norm_scratch(device.allocate(
          bytes_of<double>(parameters.flat_size() / optim::kNormPiece + parameters.phases()))),
      gradient(sums.as<std::int64_t>() + header) {}

Index ModelMemory::bytes_needed(const TrainOptions& options, const ParameterLayout& parameters) {
  const Index values = parameters.flat_size();
  return bytes_of<std::int64_t>(values) + (1 + options.state_arrays()) * bytes_of<float>(values) +
         average_bytes(options, parameters);
}

ModelState::ModelState(const TrainOptions& options, const ParameterLayout& parameters,
                       std::shared_ptr<ModelMemory> memory, bool shared, Device& device,
                       Collectives& collectives)
    : options_(options),
      memory_(std::move(memory)),
      shared_(shared),
      collectives_(collectives),
      values_(parameters.flat_size()) {
  for (int phase = 0; phase < std::ssize(options.phases); ++phase) {
    const Range whole = parameters.range_of(phase);
    parts_.push_back(
        {whole, shared ? part_of(whole, collectives.rank(), collectives.size()) : whole});
  }
  for (const Parameter& parameter : parameters.all()) {
    const auto [first, count] = parameter.range;
    const Range own =
        overlap({first, round_up(count, kFloatsAligned)}, parts_[parameter.phase].own);
    if (!parameter.is_learnt() || own.count == 0) continue;
    std::vector<Piece>& learnt = parts_[parameter.phase].learnt;
    if (scratch_values(options, parameter) > 0) {
      if (own.first == first) learnt.push_back({parameter.range, parameter.shape.front()});
    } else if (!learnt.empty() && learnt.back().rows == 0 && learnt.back().range.end() == first) {
      learnt.back().range.count += own.count;
    } else {
      learnt.push_back({own});
    }
  }
  if (const Index bytes = optimizer_scratch_bytes(options, parameters); bytes > 0)
    scratch_ = device.allocate(bytes);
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
  for (const PhasePart& part : parts_) {
    collectives_.stream().zero(memory_->gradient + part.own.first,
                               bytes_of<std::int64_t>(part.own.count));
  }
  thread_barrier();
}

void ModelState::queue_squared_norms(std::span<double> results) {
  Stream& stream = collectives_.stream();
  const auto pieces_of = [&](std::size_t phase) {
    return memory_->norm_scratch.as<double>() + parts_[phase].whole.first / optim::kNormPiece +
           phase;
  };
  for (std::size_t phase = 0; phase < results.size(); ++phase) {
    const auto& [whole, own, learnt] = parts_[phase];
    optim::queue_squared_pieces(stream, memory_->gradient + own.first, own.count,
                                pieces_of(phase) + (own.first - whole.first) / optim::kNormPiece);
  }
  thread_barrier();
  for (std::size_t phase = 0; phase < results.size(); ++phase) {
    optim::queue_sum_of_pieces(stream, pieces_of(phase),
                               ceil_div(parts_[phase].whole.count, optim::kNormPiece),
                               results.data() + phase);
  }
}

void ModelState::update(std::span<const PhaseUpdate> updates) {
  Stream& stream = collectives_.stream();
  const Label label(stream, "optimizer");
  auto* weights = memory_->weights.as<float>();
  for (std::size_t phase = 0; phase < updates.size(); ++phase) {
    const auto [gradient_scale, lr, number] = updates[phase];
    const optim::UpdateRule& rule = *options_.phases[phase].optimizer.rule;
    for (const auto& [range, rows] : parts_[phase].learnt) {
      const auto [first, count] = range;
      rule.apply(stream, {.weights = weights + first,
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
  }
  thread_barrier();
  if (!options_.ema_decay) return;
  // Only now, since the running statistics in this part may have come from another replica.
  const auto [first, count] = parts_.front().own;
  optim::queue_average(stream, weights + first, memory_->average.as<float>() + first, count,
                       *options_.ema_decay, updates.front().number);
  thread_barrier();
}

void ModelState::thread_barrier() {
  if (shared_) collectives_.thread_barrier("a barrier over the shared weights");
}

}  // namespace tutti::engine
