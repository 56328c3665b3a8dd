#include "ops/shape/concat.h"

#include <utility>

#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/shape/copy_kernels.h"
#include "ops/shape/reshape.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Concat {
  static constexpr const char* kName = "concat";
  Value a, b, y;
  Index rows, left, right;

  void forward(Pass& pass) const {
    float* joined = pass.write(y);
    if (left * right == 1) return pass.run(MakePairs{pass.read(a), pass.read(b), joined}, rows);
    pass.run(CopyRows{pass.read(a), left, joined, left + right}, {rows, left});
    pass.run(CopyRows{pass.read(b), right, joined + left, left + right}, {rows, right});
  }

  void backward(Pass& pass) const {
    const float* joined = pass.gradient(y);
    if (left * right == 1)
      return pass.run(SplitPairs{joined, pass.input_gradient(a), pass.input_gradient(b)}, rows);
    if (pass.needs_gradient(a)) {
      pass.run(CopyRows{joined, left + right, pass.input_gradient(a), left}, {rows, left});
    }
    if (pass.needs_gradient(b)) {
      pass.run(CopyRows{joined + left, left + right, pass.input_gradient(b), right}, {rows, right});
    }
  }
};

}  // namespace

Value concat(Value a, Value b, Index axis) {
  axis = a.axis(axis);
  expect_shapes(a.rank() == b.rank(), Concat::kName, {a, b});
  Shape shape = a.shape();
  const Index own = std::exchange(shape[axis], b.shape()[axis]);
  expect_shapes(shape == b.shape(), Concat::kName, {a, b});
  shape[axis] += own;
  const Value y = a.graph().tensor(shape);
  const Index rows = element_count({shape.begin(), shape.begin() + axis});
  a.graph().add(Concat{a, b, y, rows, a.count() / rows, b.count() / rows}, {a, b}, {y});
  return framewise_unless(
      axis < 2 ? "it joins signals end to end" : nullptr, y, {a, b},
      [=](const Values& in) { return concat(in[0], in[1], axis); },
      [=](Onnx& o) {
        return o.node("Concat", {o.of(a), o.of(b)}, {{"axis", Onnx::axis(axis, a.rank())}});
      });
}

Value interleave(Value a, Value b) {
  const Value first = reshape(a, -1, {-1, 1});
  return reshape(concat(first, reshape(b, -1, {-1, 1})), -2, {-1});
}

std::optional<std::array<Value, 2>> joined_channels_of(Value y) {
  const auto* joined = y.graph().producer<Concat>(y);
  if (joined == nullptr || joined->a.extent(-1) == y.extent(-1)) return std::nullopt;
  return std::array{joined->a, joined->b};
}

}  // namespace tutti::ops
