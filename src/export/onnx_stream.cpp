#include "export/onnx_stream.h"

namespace tutti::exporter {
namespace {

/// The state, as a row for each example.
class PackedState {
 public:
  explicit PackedState(Onnx& o) : o_(o) {}

  /// The next part, with its channels second.
  Onnx::Name take(Value state) {
    const Onnx::Name part = o_.slice(kState, 1, size_, size_ + state.count());
    size_ += state.count();
    Shape shape(state.rank());
    for (int i = 1; i < state.rank(); ++i) shape[Onnx::axis(i, state.rank())] = state.extent(i);
    return o_.node("Reshape", {part, o_.integers(shape)});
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
    o.define(each.before, state.take(each.before));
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
