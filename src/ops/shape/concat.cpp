#include "ops/shape/concat.h"

#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/shape/copy_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Concat {
  static constexpr const char* kName = "concat";
  Value a, b, y;
  Index rows, left, right;

  void forward(Pass& pass) const {
    float* joined = pass.write(y);
    pass.run(CopyRows{pass.read(a), left, joined, left + right}, {rows, left});
    pass.run(CopyRows{pass.read(b), right, joined + left, left + right}, {rows, right});
  }

  void backward(Pass& pass) const {
    const float* joined = pass.gradient(y);
    if (a.needs_gradient()) {
      pass.run(CopyRows{joined, left + right, pass.input_gradient(a), left}, {rows, left});
    }
    if (b.needs_gradient()) {
      pass.run(CopyRows{joined + left, left + right, pass.input_gradient(b), right}, {rows, right});
    }
  }
};

}  // namespace

Value concat(Value a, Value b) {
  Shape shape = a.shape();
  shape.back() = b.extent(-1);
  expect_shapes(shape == b.shape(), Concat::kName, {a, b});
  shape.back() += a.extent(-1);
  const Value y = a.graph().tensor(shape);
  a.graph().add(Concat{a, b, y, y.count() / shape.back(), a.extent(-1), b.extent(-1)}, {a, b}, {y});
  return framewise(
      y, {a, b}, [](const Values& in) { return concat(in[0], in[1]); },
      [=](Onnx& o) {
        return o.node("Concat", {o.of(a), o.of(b)}, {{"axis", 1}});
      });
}

}  // namespace tutti::ops
