#include "ops/shape/flatten.h"

#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/shape/flatten_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Flatten {
  static constexpr const char* kName = "flatten";
  Value x, y;
  Index examples, pixels, channels;

  void forward(Pass& pass) const {
    pass.run(TransposeExamples{pass.read(x), pass.write(y), channels, pixels},
             {examples * channels, pixels});
  }

  void backward(Pass& pass) const {
    pass.run(TransposeExamples{pass.gradient(y), pass.input_gradient(x), pixels, channels},
             {examples * pixels, channels});
  }
};

}  // namespace

Value flatten(Value x) {
  expect_shapes(x.shape().size() >= 2, Flatten::kName, {x});
  if (x.shape().size() == 2) return x;
  const Index examples = x.extent(0);
  const Value y = x.graph().tensor({examples, x.count() / examples});
  x.graph().add(Flatten{x, y, examples, y.extent(1) / x.extent(-1), x.extent(-1)}, {x}, {y});
  return described(y, {{x}, cannot_stream("it flattens the whole signal"), [=](Onnx& o) {
                         return o.node("Flatten", {o.of(x)});
                       }});
}

}  // namespace tutti::ops
