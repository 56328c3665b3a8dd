#include "export/onnx_stream.h"

namespace tutti {
namespace {

/// The state, as a row for each example.
class PackedState {
 public:
  explicit PackedState(Onnx& o) : o_(o) {}

  /// The next part, as [examples, channels, frames].
  Onnx::Name take(Index channels, Index frames) {
    const Onnx::Name part = o_.slice(kState, 1, size_, size_ + channels * frames);
    size_ += channels * frames;
    return o_.node("Reshape", {part, o_.integers({0, channels, frames})});
  }

  /// In the order of `take`.
  void give(const Onnx::Name& part) { next_.push_back(o_.node("Flatten", {part})); }

  void declare() {
    o_.graph().inputs.push_back({kState, OnnxGraph::kFloat, {"batch", size_}});
    const Onnx::Name next = next_.empty() ? kState : o_.node("Concat", next_, {{"axis", 1}});
    o_.output(next, {"next_state", OnnxGraph::kFloat, {"batch", size_}});
  }

 private:
  static constexpr const char* kState = "state";

  Onnx& o_;
  Index size_ = 0;
  Onnx::Names next_;
};

/// As ModelStream works it out. Each of the two sums is a double, kept as the sum of two floats.
Onnx::Name write_running_deviation(Onnx& o, Value input, PackedState& state) {
  const auto wide = [&](const Onnx::Name& x) { return o.cast(x, OnnxGraph::kDouble); };
  const auto narrow = [&](const Onnx::Name& x) { return o.cast(x, OnnxGraph::kFloat); };
  const Onnx::Name mix = o.node("ReduceMean", {wide(o.of(input))}, {{"axes", Shape{1}}});
  const Onnx::Name terms = o.node("Concat", {mix, o.node("Mul", {mix, mix})}, {{"axis", 1}});
  const Onnx::Name before = o.node("ReduceSum", {wide(state.take(2, 2)), o.integers({2})});
  const Onnx::Name time_axis = o.node("Squeeze", {o.integers({2})});
  const Onnx::Name running = o.node("Add", {o.node("CumSum", {terms, time_axis}), before});

  const Onnx::Name last = o.slice(running, 2, -1, 0);
  const Onnx::Name rough = narrow(last);
  state.give(o.node("Concat", {rough, narrow(o.node("Sub", {last, wide(rough)}))}, {{"axis", 2}}));

  const Onnx::Names sums = o.halves(running);
  const Onnx::Name earlier = wide(o.node("Add", {o.counting(input.length()), Onnx::kPosition}));
  const Onnx::Name one = wide(o.number(1));
  const Onnx::Name of_mean =
      o.node("Div", {o.node("Mul", {sums[0], sums[0]}), o.node("Add", {earlier, one})});
  const Onnx::Name variance =
      o.node("Div", {o.node("Sub", {sums[1], of_mean}), o.node("Max", {earlier, one})});
  return o.node("Sqrt", {o.node("Relu", {narrow(variance)})});
}

}  // namespace

Onnx::Name write_stream(Onnx& o, const BlockGraph& pass, const Onnx::Name& input) {
  // The first reshaping fails unless the blocks are whole. Nothing else would notice.
  const Onnx::Name blocks =
      o.node("Reshape", {input, o.integers({0, 0, -1, pass.input.extent(1)})});
  o.define(pass.input, o.node("Reshape", {blocks, o.integers({0, 0, -1})}));
  PackedState state(o);
  if (pass.deviation) o.define(*pass.deviation, write_running_deviation(o, pass.input, state));
  for (const BlockGraph::State& each : pass.states) {
    o.define(each.before, state.take(each.before.extent(2), each.before.extent(1)));
  }
  Onnx::Name output = o.write(pass.output);
  for (const BlockGraph::State& each : pass.states) state.give(o.carried(each.before));
  state.declare();
  for (const char* count : {Onnx::kPosition, Onnx::kSignal}) {
    o.graph().inputs.push_back({count, OnnxGraph::kInteger, {1}});
  }
  return output;
}

}  // namespace tutti
