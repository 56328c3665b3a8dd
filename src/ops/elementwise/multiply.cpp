#include "ops/elementwise/multiply.h"

#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/elementwise/multiply_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Multiply {
  static constexpr const char* kName = "multiply";
  Value a, b, y;

  void forward(Pass& pass) const {
    pass.run(MultiplyArrays{pass.read(a), pass.read(b), pass.write(y)}, y.count());
  }

  void backward(Pass& pass) const {
    for (const auto& [own, other] : {std::pair(a, b), std::pair(b, a)}) {
      if (!own.needs_gradient()) continue;
      pass.run(MultiplyArrays{pass.gradient(y), pass.read(other), pass.input_gradient(own)},
               y.count());
    }
  }
};

struct Gate {
  static constexpr const char* kName = "gate";
  Value x, gates, y;
  Index rows, channels;

  void forward(Pass& pass) const {
    pass.run(GateRows{pass.read(x), pass.read(gates), pass.write(y), channels}, {rows, channels});
  }

  void backward(Pass& pass) const {
    if (x.needs_gradient()) {
      pass.run(GateRows{pass.gradient(y), pass.read(gates), pass.input_gradient(x), channels},
               {rows, channels});
    }
    if (gates.needs_gradient()) {
      pass.run(GateGradient{pass.read(x), pass.gradient(y), pass.input_gradient(gates), channels},
               rows);
    }
  }
};

bool gates_each_row(Value gates, Value x) {
  Shape shape = x.shape();
  shape.back() = 1;
  return gates.shape() == shape;
}

}  // namespace

Value multiply(Value a, Value b) {
  if (gates_each_row(a, b)) std::swap(a, b);
  expect_shapes(a.shape() == b.shape() || gates_each_row(b, a), Multiply::kName, {a, b});
  const Value y = a.graph().tensor(a.shape());
  if (a.shape() == b.shape()) {
    a.graph().add(Multiply{a, b, y}, {a, b}, {y});
  } else {
    a.graph().add(Gate{a, b, y, b.count(), a.extent(-1)}, {a, b}, {y});
  }
  return framewise(
      y, {a, b}, [](const Values& in) { return multiply(in[0], in[1]); },
      [=](Onnx& o) {
        return o.node("Mul", {o.of(a), o.of(b)});
      });
}

}  // namespace tutti::ops
