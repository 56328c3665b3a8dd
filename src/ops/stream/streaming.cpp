#include "ops/stream/streaming.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace tutti::ops {
namespace {

constexpr Index kLongestLeastBlock = Index{1} << 24;

/// A stride does not divide its input, until the block is `factor` times as long.
class BlockTooShort : public Error {
 public:
  explicit BlockTooShort(Index times)
      : Error("a stride does not divide the block"), factor(times) {}
  Index factor;
};

BlockGraph start_pass(Index block, Index channels) {
  auto graph = std::make_unique<Graph>(Graph::Mode::Translatable);
  const Value input = graph->input({1, block, channels});
  graph->set_time(input, true);
  return {std::move(graph), input, input};
}

}  // namespace

Index least_block(Value input, Value output) {
  Index block = 1;
  while (block <= kLongestLeastBlock) {
    try {
      make_block_graph(input, output, block);
      return block;
    } catch (const BlockTooShort& shortfall) {
      block *= shortfall.factor;
    }
  }
  throw InputError("its strides need blocks of more than {} samples", kLongestLeastBlock);
}

BlockGraph make_block_graph(Value input, Value output, Index block, bool knows_deviation) {
  return Streaming(input, block, knows_deviation).translate(output);
}

Streaming::Streaming(Value input, Index block, bool knows_deviation)
    : pass_(start_pass(block, input.extent(2))),
      knows_deviation_(knows_deviation),
      position_(pass_.graph->length({LengthTerm::Kind::Position}, 0)),
      signal_(pass_.graph->length({LengthTerm::Kind::Signal}, block)),
      statics_(input.graph(), *pass_.graph) {
  flows_.emplace(input.id(), Flow{pass_.input, 0, signal_});
}

BlockGraph Streaming::translate(Value output) && {
  for (const Value step : described_steps(output)) {
    flows_.emplace(step.id(), translation_of(step).stream(*this));
  }
  pass_.delay = flow(output).delay;
  pass_.output = confined({flow(output).block, pass_.delay, signal_}, 0);
  if (pass_.output.extent(1) != pass_.input.extent(1)) {
    throw InputError("its output does not have the rate of its input");
  }
  pass_.graph->keep(pass_.output);
  for (const BlockGraph::State& each : pass_.states) pass_.graph->keep(each.after);
  return std::move(pass_);
}

Value Streaming::state(Index frames, Value like, Index channels) const {
  Shape shape = like.shape();
  shape[1] = frames;
  shape.back() = channels;
  return pass_.graph->input(std::move(shape));
}

Length Streaming::length(Length original) {
  if (original.is_fixed()) return original;
  const LengthTerm& term = original.graph().terms()[original.term()];
  if (term.kind == LengthTerm::Kind::Time) return flows_.at(term.tensor).length;
  return combine(term.kind, length(term.a), length(term.b));
}

Flow Streaming::frame_by_frame(const Values& inputs,
                               const std::function<Value(const Values&)>& apply) {
  const Flow first = flow(*std::ranges::find_if_not(inputs, &Value::is_static));
  Index delay = 0;
  for (const Value input : inputs) {
    if (!flows_.contains(input.id())) continue;
    delay = std::max(delay, flow(input).delay);
    if (flow(input).block.extent(1) == first.block.extent(1)) continue;
    throw InputError("it joins sequences of different rates");
  }
  Values aligned;
  aligned.reserve(inputs.size());
  for (const Value input : inputs) {
    aligned.push_back(flows_.contains(input.id())
                          ? delayed(flow(input), delay - flow(input).delay).block
                          : parameter(input));
  }
  return {apply(aligned), delay, first.length};
}

Flow Streaming::windows(const Flow& x, const Axis& axis, float fill) {
  const Index common = std::gcd(x.block.extent(1), axis.stride);
  if (common < axis.stride) throw BlockTooShort(axis.stride / common);
  // The first window must not start inside the block, nor the last one end beyond it.
  const Index overlap = axis.span() - axis.stride;
  const Index wanted = x.delay + std::max<Index>(overlap, 0) - axis.before;
  const Index delay = ceil_div(std::max<Index>(wanted, 0), axis.stride);
  const Index history = delay * axis.stride + axis.before - x.delay;
  // A history starts as zeros, which is all that a causal layer on a timely input needs.
  const bool pads = axis.after > 0 || (axis.before > 0 && (x.delay > 0 || fill != 0));
  return {recall(x, history, history - overlap, pads ? std::optional(fill) : std::nullopt), delay,
          (x.length + (axis.before + axis.after - axis.span())) / axis.stride + 1};
}

Flow Streaming::delayed(const Flow& x, Index frames) {
  return {recall(x, frames, frames, std::nullopt), x.delay + frames, x.length};
}

Length Streaming::start(const Flow& x) const {
  const Index common = std::gcd(x.block.extent(1), pass_.input.extent(1));
  return position_ / (pass_.input.extent(1) / common) * (x.block.extent(1) / common) - x.delay;
}

std::optional<Value> Streaming::known_deviation() {
  if (knows_deviation_) pass_.deviation = pass_.graph->input({1, pass_.input.extent(1), 1});
  return pass_.deviation;
}

Value Streaming::recall(const Flow& x, Index history, Index back, std::optional<float> fill) {
  if (history == 0 && back == 0 && !fill) return x.block;
  Splice how{.back = back};
  if (history > 0) how.past = state(history, x.block, x.block.extent(-1));
  if (fill) {
    const Length first = Length(history) - start(x);
    how.edges = {first, first + x.length, *fill, pass_.graph->input({2})};
    pass_.edges.push_back(*how.edges);
  }
  const Spliced result = splice(x.block, how);
  if (how.past) carry(*how.past, *result.next_past);
  return result.y;
}

Value framewise(Value y, Values inputs, Translation::Apply apply, Translation::OnnxRule onnx) {
  return framewise_unless(nullptr, y, std::move(inputs), std::move(apply), std::move(onnx));
}

Value framewise_unless(const char* reason, Value y, Values inputs, Translation::Apply apply,
                       Translation::OnnxRule onnx) {
  Translation::StreamRule stream = [=](Streaming& s) { return s.frame_by_frame(inputs, apply); };
  if (reason != nullptr) stream = cannot_stream(reason);
  return described(y, {std::move(inputs), std::move(stream), std::move(onnx), std::move(apply)});
}

Translation::StreamRule cannot_stream(const char* reason) {
  return [reason](Streaming& /*s*/) -> Flow { throw InputError("{}", reason); };
}

}  // namespace tutti::ops
