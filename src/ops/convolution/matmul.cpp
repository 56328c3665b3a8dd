#include "ops/convolution/matmul.h"

#include "graph/onnx.h"
#include "ops/convolution/one_channel.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Matmul {
  static constexpr const char* kName = "matmul";
  Value x, weight, y;
  Index rows, inputs, outputs;

  /// With one output, it is a transposed convolution of one tap.
  Convolution adjoint() const { return {1, rows, outputs, inputs, 1, 1}; }

  void forward(Pass& pass) const {
    if (runs_directly(pass, adjoint())) {
      return run_convolution(pass, {adjoint(), Product::InputGradient}, pass.read(x),
                             pass.read(weight), pass.write(y));
    }
    pass.stream().gemm({.m = rows,
                        .n = outputs,
                        .k = inputs,
                        .a = {pass.read(x), inputs},
                        .b = {pass.read(weight), inputs, true},
                        .c = {pass.write(y), outputs}});
  }

  void backward(Pass& pass) const {
    if (runs_directly(pass, adjoint())) return transposed_backward(pass, adjoint(), x, weight, y);
    if (weight.needs_gradient()) {
      pass.stream().gemm({.m = outputs,
                          .n = inputs,
                          .k = rows,
                          .a = {pass.gradient(y), outputs, true},
                          .b = {pass.read(x), inputs},
                          .c = {pass.input_gradient(weight), inputs}});
    }
    if (x.needs_gradient()) {
      const auto [dx, accumulate] = pass.input_gradient_sum(x);
      pass.stream().gemm({.m = rows,
                          .n = inputs,
                          .k = outputs,
                          .a = {pass.gradient(y), outputs},
                          .b = {pass.read(weight), inputs},
                          .c = {dx, inputs},
                          .accumulate = accumulate});
    }
  }
};

}  // namespace

Value matmul(Value x, Value weight) {
  const Index inputs = x.extent(-1);
  const Index outputs = weight.extent(0);
  expect_shapes(weight.count() == outputs * inputs, Matmul::kName, {x, weight});
  Shape shape = x.shape();
  shape.back() = outputs;
  const Value y = x.graph().tensor(shape);
  x.graph().add(Matmul{x, weight, y, x.count() / inputs, inputs, outputs}, {x, weight}, {y});
  return framewise(
      y, {x, weight}, [](const Values& in) { return matmul(in[0], in[1]); },
      [=](Onnx& o) {
        const Onnx::Names both{o.of(x), o.parameter(weight, shape.size())};
        return shape.size() == 2 ? o.node("Gemm", both, {{"transB", 1}}) : o.node("Conv", both);
      });
}

}  // namespace tutti::ops
