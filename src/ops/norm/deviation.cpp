#include "ops/norm/deviation.h"

#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/norm/deviation_kernels.h"
#include "ops/norm/running_level.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Deviation {
  static constexpr const char* kName = "deviation";
  Value x, y, means;

  Downmix downmix(Pass& pass) const { return {pass.read(x), x.extent(1), x.extent(2)}; }

  void forward(Pass& pass) const {
    pass.run(DeviationForward{downmix(pass), pass.write(means), pass.write(y)}, x.extent(0));
  }

  void backward(Pass& pass) const {
    pass.run(DeviationBackward{downmix(pass), pass.read(means), pass.read(y), pass.gradient(y),
                               pass.input_gradient(x)},
             {x.extent(0), x.extent(1)});
  }
};

/// As [examples, 1, 1].
Onnx::Name write_deviation(Onnx& o, Value x) {
  const auto mean = [&](const Onnx::Name& of, Index axis) {
    return o.node("ReduceMean", {of}, {{"axes", Shape{axis}}});
  };
  const Onnx::Name mix = mean(o.cast(o.of(x), OnnxGraph::kDouble), 1);
  const Onnx::Name centred = o.node("Sub", {mix, mean(mix, 2)});
  const Onnx::Name squares =
      o.node("ReduceSum", {o.node("Mul", {centred, centred}), o.integers({2})});
  const Onnx::Name freedom = o.cast(o.of(longer(x.length() - 1, 1)), OnnxGraph::kDouble);
  return o.node("Sqrt", {o.cast(o.node("Div", {squares, freedom}), OnnxGraph::kFloat)});
}

}  // namespace

Value deviation(Value x, Index sample_rate) {
  const Value y = x.graph().tensor({x.extent(0)});
  const Value means = x.graph().tensor({x.extent(0)});
  x.graph().add(Deviation{x, y, means}, {x}, {y, means});
  const auto stream = [=](Streaming& s) {
    Flow flow = s.flow(x);
    const std::optional<Value> known = s.known_deviation();
    flow.block = known ? *known : expected_deviation(s, flow.block, sample_rate);
    return flow;
  };
  return described(y, {{x}, stream, [=](Onnx& o) { return write_deviation(o, x); }});
}

}  // namespace tutti::ops
