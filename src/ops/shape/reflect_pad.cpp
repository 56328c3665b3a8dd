#include "ops/shape/reflect_pad.h"

#include "graph/pass.h"
#include "ops/shape/copy_kernels.h"
#include "ops/shape/reflect_pad_kernels.h"

namespace tutti::ops {
namespace {

struct ReflectPad {
  static constexpr const char* kName = "reflect_pad";
  Value x, y;
  Index examples, time, padding, padded;

  void forward(Pass& pass) const {
    const float* from = pass.read(x);
    float* to = pass.write(y);
    pass.run(CopyRows{from, time, to + padding, padded}, {examples, time});
    pass.run(MirrorEnds{from, to, time, padding}, {examples, padding});
  }

  void backward(Pass& pass) const {
    const float* middle = pass.gradient(y) + padding;
    float* dx = pass.input_gradient(x);
    pass.run(CopyRows{middle, padded, dx, time}, {examples, time});
    pass.run(FoldEnd{middle, dx, padded, time, 1}, {examples, padding});
    pass.run(FoldEnd{middle + time - 1, dx + time - 1, padded, time, -1}, {examples, padding});
  }
};

}  // namespace

Value reflect_pad(Value x, Index padding) {
  const Index time = x.extent(1);
  expect_shapes(x.extent(2) == 1 && time > padding, ReflectPad::kName, {x});
  const Value y = x.graph().tensor({x.extent(0), time + 2 * padding, 1});
  x.graph().add(ReflectPad{x, y, x.extent(0), time, padding, y.extent(1)}, {x}, {y});
  return y;
}

}  // namespace tutti::ops
