#include "ops/matmul.h"

#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/streaming.h"

namespace tutti {
namespace {

struct Matmul {
  static constexpr const char* kName = "matmul";
  Value x, weight, y;
  Index rows, inputs, outputs;

  void forward(Pass& pass) const {
    pass.stream().gemm({.m = rows,
                        .n = outputs,
                        .k = inputs,
                        .a = {pass.read(x), inputs},
                        .b = {pass.read(weight), inputs, true},
                        .c = {pass.write(y), outputs}});
  }

  void backward(Pass& pass) const {
    if (weight.needs_gradient()) {
      pass.stream().gemm({.m = outputs,
                          .n = inputs,
                          .k = rows,
                          .a = {pass.gradient(y), outputs, true},
                          .b = {pass.read(x), inputs},
                          .c = {pass.input_gradient(weight), inputs}});
    }
    if (x.needs_gradient()) {
      pass.stream().gemm({.m = rows,
                          .n = inputs,
                          .k = outputs,
                          .a = {pass.gradient(y), outputs},
                          .b = {pass.read(weight), inputs},
                          .c = {pass.input_gradient(x), inputs}});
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

}  // namespace tutti
