#include "export/onnx_stream.h"

namespace tutti::exporter {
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

}  // namespace

Onnx::Name write_stream(Onnx& o, const ops::BlockGraph& pass, const Onnx::Name& input) {
  // The first reshaping fails unless the blocks are whole. Nothing else would notice.
  const Onnx::Name blocks =
      o.node("Reshape", {input, o.integers({0, 0, -1, pass.input.extent(1)})});
  o.define(pass.input, o.node("Reshape", {blocks, o.integers({0, 0, -1})}));
  PackedState state(o);
  for (const ops::BlockGraph::State& each : pass.states) {
    o.define(each.before, state.take(each.before.extent(2), each.before.extent(1)));
  }
  Onnx::Name output = o.write(pass.output);
  for (const ops::BlockGraph::State& each : pass.states) state.give(o.carried(each.before));
  state.declare();
  for (const char* count : {Onnx::kPosition, Onnx::kSignal}) {
    o.graph().inputs.push_back({count, OnnxGraph::kInteger, {1}});
  }
  return output;
}

}  // namespace tutti::exporter
