#include "ops/norm/running_mean.h"

#include <cmath>

#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/norm/running_mean_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct RunningMean {
  static constexpr const char* kName = "running_mean";
  Value x, y;
  double memory;
  std::optional<Value> state, next_state;

  Index rows() const { return x.extent(0) * x.extent(2); }
  double decay() const { return std::exp(-1 / memory); }

  void forward(Pass& pass) const {
    pass.run(RunningMeans{pass.read(x), state ? pass.read(*state) : nullptr,
                          next_state ? pass.write(*next_state) : nullptr, pass.write(y),
                          x.extent(1), x.extent(2),
                          pass.traits().gpu_kernels ? RunningMeans::kMostPieces : 1, decay()},
             rows());
  }

  void backward(Pass& pass) const {
    pass.run(RunningMeansBackward{pass.gradient(y), pass.input_gradient(x), x.extent(1),
                                  x.extent(2), decay()},
             rows());
  }

  // ONNX has no quick scan. Within a piece, the recursion is a cumulative sum of terms that grow as
  // the sum would fade. A short convolution then carries the pieces' totals over to the next ones.
  Onnx::Name write(Onnx& o) const {
    constexpr Index kPiecesRemembered = 12;
    const auto longest = static_cast<Index>(std::ceil(4 * memory));
    const auto wide = [&](const Onnx::Name& of) { return o.cast(of, OnnxGraph::kDouble); };
    const auto narrow = [&](const Onnx::Name& of) { return o.cast(of, OnnxGraph::kFloat); };
    const auto join = [&](Onnx::Names parts, Index axis) {
      return o.node("Concat", std::move(parts), {{"axis", axis}});
    };
    const Length time = x.length();
    const Length length = shorter(time, longest);
    const Length pieces = ceil_div(time, longest);

    const Onnx::Name ones = o.node("Add", {o.node("Mul", {o.of(x), o.number(0)}), o.number(1)});
    const Onnx::Name whole = o.padded(join({o.of(x), ones}, 1), 0, pieces * length - time);
    const Onnx::Name terms =
        o.node("Reshape", {wide(whole), join({o.integers({0, 0, -1}), o.of(length)}, 0)});
    const Onnx::Name ages = o.node("Add", {wide(o.counting(length)), wide(o.number(1))});
    const Onnx::Name growth =
        o.node("Exp", {o.node("Div", {ages, wide(o.number(static_cast<float>(memory)))})});
    const Onnx::Name grown =
        o.node("CumSum", {o.node("Mul", {terms, growth}), o.node("Squeeze", {o.integers({3})})});

    const Onnx::Name ends = o.node(
        "Squeeze", {narrow(o.node("Div", {o.slice(grown, 3, -1, 0), o.slice(growth, 0, -1, 0)})),
                    o.integers({3})});
    const Onnx::Name gifts =
        o.slice(state ? join({o.of(*state), ends}, 2) : o.padded(ends, 1, 0), 2, 0, -1);
    const Index rows = 2 * x.extent(2);
    const Onnx::Name fading = o.floats({rows, 1, kPiecesRemembered}, [&](Index i) {
      const Index age = kPiecesRemembered - 1 - i % kPiecesRemembered;
      return static_cast<float>(std::exp(-static_cast<double>(age * longest) / memory));
    });
    const Onnx::Name starts = o.node("Conv", {gifts, fading},
                                     {{"group", rows}, {"pads", Shape{kPiecesRemembered - 1, 0}}});
    const Onnx::Name totals = o.node(
        "Div",
        {o.node("Add", {grown, o.node("Unsqueeze", {wide(starts), o.integers({3})})}), growth});
    const Onnx::Name sums =
        o.slice(o.node("Reshape", {narrow(totals), o.integers({0, 0, -1})}), 2, 0, time);
    if (state) o.carry(*state, o.slice(sums, 2, -1, 0));
    return o.node("Div", o.halves(sums));
  }
};

}  // namespace

Value running_mean(Value x, double memory) {
  const RunningMean op{x, x.graph().tensor(x.shape()), memory};
  x.graph().add(op, {x}, {op.y});
  const auto stream = [=](Streaming& s) {
    Flow flow = s.flow(x);
    flow.block = continue_running_mean(s, flow.block, memory);
    return flow;
  };
  return described(op.y, {{x}, stream, [op](Onnx& o) { return op.write(o); }});
}

Value continue_running_mean(Streaming& stream, Value block, double memory) {
  Graph& graph = block.graph();
  const Value state = stream.state(1, block, 2 * block.extent(2));
  const Value next = graph.tensor(state.shape());
  const RunningMean op{block, graph.tensor(block.shape()), memory, state, next};
  graph.add(op, {block, state}, {op.y, next});
  stream.carry(state, next);
  return described(op.y, {.inputs = {block}, .onnx = [op](Onnx& o) { return op.write(o); }});
}

}  // namespace tutti::ops
