#include "ops/convolution/matmul.h"

#include <numeric>

#include "graph/onnx.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/one_channel.h"
#include "ops/shape/concat.h"
#include "ops/shape/reshape.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Matmul {
  static constexpr const char* kName = "matmul";
  /// The input is their channels side by side, which are never copied together.
  Values parts;
  Value weight, y;
  Index rows, inputs, outputs;

  /// With one output, it is a transposed convolution of one tap.
  Convolution adjoint() const { return {1, rows, outputs, inputs, 1, 1}; }
  bool is_direct(const Pass& pass) const {
    return parts.size() == 1 && runs_directly(pass, adjoint());
  }

  void forward(Pass& pass) const {
    const float* w = pass.read(weight);
    float* out = pass.write(y);
    if (is_direct(pass))
      return run_convolution(pass, {adjoint(), Product::InputGradient}, pass.read(parts[0]), w,
                             out);
    for (Index first = 0; const Value x : parts) {
      pass.stream().gemm({.m = rows,
                          .n = outputs,
                          .k = x.extent(-1),
                          .a = {pass.read(x), x.extent(-1)},
                          .b = {w + first, inputs, true},
                          .c = {out, outputs},
                          .accumulate = first > 0});
      first += x.extent(-1);
    }
  }

  void backward(Pass& pass) const {
    if (is_direct(pass)) return transposed_backward(pass, adjoint(), parts[0], weight, y);
    const float* dy = pass.gradient(y);
    float* dw = pass.needs_gradient(weight) ? pass.input_gradient(weight) : nullptr;
    for (Index first = 0; const Value x : parts) {
      const Index width = x.extent(-1);
      if (dw != nullptr) {
        pass.stream().gemm({.m = outputs,
                            .n = width,
                            .k = rows,
                            .a = {dy, outputs, true},
                            .b = {pass.read(x), width},
                            .c = {dw + first, inputs}});
      }
      if (pass.needs_gradient(x)) {
        const auto [dx, accumulate] = pass.input_gradient_sum(x);
        pass.stream().gemm({.m = rows,
                            .n = width,
                            .k = outputs,
                            .a = {dy, outputs},
                            .b = {pass.read(weight) + first, inputs},
                            .c = {dx, width},
                            .accumulate = accumulate});
      }
      first += width;
    }
  }
};

/// x is [batch, inputs, columns].
struct MatmulFromLeft {
  static constexpr const char* kName = "matmul_from_left";
  Value x, weight, y;
  Index batch, inputs, outputs, columns;

  template <class T>
  Matrix<T> each(T* all, Index rows) const {
    return {all, columns, false, rows * columns};
  }

  void forward(Pass& pass) const {
    pass.stream().gemm({.m = outputs,
                        .n = columns,
                        .k = inputs,
                        .a = {pass.read(weight), inputs},
                        .b = each(pass.read(x), inputs),
                        .c = each(pass.write(y), outputs),
                        .batch = batch});
  }

  void backward(Pass& pass) const {
    const auto [dx, accumulate] = pass.input_gradient_sum(x);
    pass.stream().gemm({.m = inputs,
                        .n = columns,
                        .k = outputs,
                        .a = {pass.read(weight), inputs, true},
                        .b = each(pass.gradient(y), outputs),
                        .c = each(dx, inputs),
                        .accumulate = accumulate,
                        .batch = batch});
  }
};

Value fused_matmul(Value x, Value weight) {
  if (const std::optional<Value> fused = fuse_matmul_with_unfold(x, weight)) return *fused;
  const Index inputs = x.extent(-1);
  Shape shape = x.shape();
  shape.back() = weight.extent(0);
  const Value y = x.graph().tensor(shape);
  Values parts{x};
  // Each part takes a pass over the result, which must cost less than joining them.
  const auto joined = joined_channels_of(x);
  constexpr Index kLeastPart = 16;
  if (joined && shape.back() <= inputs &&
      std::min((*joined)[0].extent(-1), (*joined)[1].extent(-1)) >= kLeastPart)
    parts.assign(joined->begin(), joined->end());
  const Matmul op{parts, weight, y, x.count() / inputs, inputs, shape.back()};
  parts.push_back(weight);
  x.graph().add(op, parts, {y});
  return y;
}

}  // namespace

Value matmul(Value x, Value weight) {
  expect_shapes(weight.count() == weight.extent(0) * x.extent(-1), Matmul::kName, {x, weight});
  return framewise(
      fused_matmul(x, weight), {x, weight}, [](const Values& in) { return matmul(in[0], in[1]); },
      [=](Onnx& o) {
        const Onnx::Names both{o.of(x), o.parameter(weight, x.shape().size())};
        return x.shape().size() == 2 ? o.node("Gemm", both, {{"transB", 1}}) : o.node("Conv", both);
      });
}

Value matmul(Value x, Value weight, Index axis) {
  axis = x.axis(axis);
  // A weight's gradient is a sum over the batch, which is one product only with that axis last.
  const Value turned = move_axis(matmul(move_axis(x, axis, -1), weight), -1, axis);
  if (axis + 1 == x.rank() || weight.needs_gradient()) return turned;
  const Shape shape = x.shape();
  const Index batch = element_count({shape.begin(), shape.begin() + axis});
  const Value y = x.graph().tensor(turned.shape());
  x.graph().add(MatmulFromLeft{x, weight, y, batch, shape[axis], weight.extent(0),
                               x.count() / batch / shape[axis]},
                {x, weight}, {y});
  return framewise(
      y, {x, weight}, [=](const Values& in) { return matmul(in[0], in[1], axis); },
      [=](Onnx& o) {
        const Onnx::Name matrix = o.transposed(o.parameter(weight), {1, 0});
        std::vector<Index> order(x.rank());
        std::iota(order.begin(), order.end(), 0);
        if (Onnx::axis(axis, x.rank()) == order.back()) return o.node("MatMul", {o.of(x), matrix});
        std::swap(order[Onnx::axis(axis, x.rank())], order.back());
        return o.transposed(o.node("MatMul", {o.transposed(o.of(x), order), matrix}), order);
      });
}

}  // namespace tutti::ops
