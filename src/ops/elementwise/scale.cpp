#include "ops/elementwise/scale.h"

#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/elementwise/scale_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Scale {
  static constexpr const char* kName = "scale";
  Value x, levels, y;
  Index rows, width;
  float offset;
  bool divide;

  RowLevels read_levels(Pass& pass) const { return {pass.read(levels), offset, divide}; }

  void forward(Pass& pass) const {
    pass.run(ScaleRows{pass.read(x), read_levels(pass), pass.write(y), width}, {rows, width});
  }

  void backward(Pass& pass) const {
    const float* dy = pass.gradient(y);
    if (pass.needs_gradient(x)) {
      pass.run(ScaleRows{dy, read_levels(pass), pass.input_gradient(x), width}, {rows, width});
    }
    if (pass.needs_gradient(levels)) {
      pass.run(
          LevelGradient{pass.read(x), dy, read_levels(pass), pass.input_gradient(levels), width},
          rows);
    }
  }
};

Value scale(Value x, Value levels, float offset, bool divide) {
  // A stream has a level for each frame.
  const Index rows = x.extent(0) * (levels.shape().size() == 3 ? x.extent(1) : 1);
  expect_shapes(levels.count() == rows, Scale::kName, {x, levels});
  const Value y = x.graph().tensor(x.shape());
  x.graph().add(Scale{x, levels, y, rows, x.count() / rows, offset, divide}, {x, levels}, {y});
  return framewise(
      y, {x, levels}, [=](const Values& in) { return scale(in[0], in[1], offset, divide); },
      [=](Onnx& o) {
        return o.node(divide ? "Div" : "Mul",
                      {o.of(x), o.node("Add", {o.of(levels), o.number(offset)})});
      });
}

}  // namespace

Value multiply_by_level(Value x, Value levels, float offset) {
  return scale(x, levels, offset, false);
}

Value divide_by_level(Value x, Value levels, float offset) {
  return scale(x, levels, offset, true);
}

}  // namespace tutti::ops
