#include "ops/shape/reshape.h"

#include <numeric>

#include "core/error.h"
#include "graph/onnx.h"
#include "ops/shape/strided.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct View {
  static constexpr const char* kName = "view";
  Value x, y;
  void forward(Pass& /*pass*/) const {}
  void backward(Pass& pass) const { pass.hand_gradient(y, x); }
};

struct Permute {
  static constexpr const char* kName = "permute";
  Value x, y;
  StridedLaunch onward, back;
  void forward(Pass& pass) const {
    const float* from = pass.read(x);
    move(pass, onward, back, from, pass.write(y));
  }
  void backward(Pass& pass) const {
    const float* from = pass.gradient(y);
    move(pass, back, onward, from, pass.input_gradient(x));
  }
  /// Each row costs some divisions, so it goes in the source's order if the result's rows are tiny.
  static void move(Pass& pass, const StridedLaunch& of_result, const StridedLaunch& of_source,
                   const float* from, float* to) {
    const bool scatters = of_result.columns() < std::min<Index>(of_source.columns(), 4);
    scatters ? of_source.scatter(pass, from, to) : of_result.copy(pass, from, to);
  }
};

Value add_view(Value x, Shape shape) {
  const Value y = x.graph().view(x, std::move(shape));
  x.graph().add(View{x, y}, {x}, {y});
  return y;
}

Shape picked(const Shape& values, const std::vector<Index>& order) {
  Shape result(order.size());
  std::ranges::transform(order, result.begin(), [&](Index axis) { return values[axis]; });
  return result;
}

Value add_permutation(Value x, const std::vector<Index>& order) {
  const Shape shape = picked(x.shape(), order);
  const StridedLaunch onward(shape, {picked(strides_of(x.shape()), order)});
  if (onward.is_dense()) return add_view(x, shape);
  std::vector<Index> inverse(order.size());
  for (Index i = 0; i < x.rank(); ++i) inverse[order[i]] = i;
  const Value y = x.graph().tensor(shape);
  x.graph().add(Permute{x, y, onward, {x.shape(), {picked(strides_of(shape), inverse)}}}, {x}, {y});
  return y;
}

/// An ONNX file takes any number of examples, and any length.
void check_free_axes_stay(Value x, Index first_changed) {
  if (first_changed < (x.has_time() ? 2 : 1))
    throw InputError("it reshapes or moves the axis of examples or of time");
}

}  // namespace

Value reshape(Value x, Index first, Shape tail) {
  Shape shape = x.shape();
  const Shape old(shape.begin() + x.axis(first), shape.end());
  shape.resize(x.axis(first));
  const Shape given = tail;
  if (const auto open = std::ranges::find(tail, -1); open != tail.end()) {
    *open = 1;
    if (std::ranges::min(tail) > 0) *open = element_count(old) / element_count(tail);
  }
  if (tail.empty() || std::ranges::min(tail) < 1 || element_count(tail) != element_count(old)) {
    throw InputError("reshape cannot turn the {} of {} into {}", to_text(old), to_text(x.shape()),
                     to_text(given));
  }
  const Index kept = std::ssize(shape);
  shape.insert(shape.end(), tail.begin(), tail.end());
  const auto onnx = [=](Onnx& o) {
    check_free_axes_stay(x, kept);
    Shape target = shape;
    std::fill_n(target.begin(), kept, 0);
    return o.channels_second(
        o.node("Reshape", {o.channels_last(o.of(x), x.rank()), o.integers(target)}),
        std::ssize(shape));
  };
  return framewise_unless(
      kept < 2 ? "it reshapes time" : nullptr, add_view(x, shape), {x},
      [=](const Values& in) { return reshape(in[0], kept, tail); }, onnx);
}

Value permute(Value x, const std::vector<Index>& order) {
  std::vector<Index> axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(order, axes)) {
    throw InputError("permute needs each axis of {} once, from 0 to {}, not {}", to_text(x.shape()),
                     x.rank() - 1, to_text(order));
  }
  const Index first_moved = std::ranges::mismatch(order, axes).in1 - order.begin();
  if (first_moved == x.rank()) return x;
  const auto onnx = [=](Onnx& o) {
    check_free_axes_stay(x, first_moved);
    std::vector<Index> theirs(order.size());
    for (Index i = 0; i < x.rank(); ++i)
      theirs[Onnx::axis(i, x.rank())] = Onnx::axis(order[i], x.rank());
    return o.transposed(o.of(x), theirs);
  };
  return framewise_unless(
      first_moved < 2 ? "it moves the axis of time" : nullptr, add_permutation(x, order), {x},
      [=](const Values& in) { return permute(in[0], order); }, onnx);
}

Value move_axis(Value x, Index from, Index to) {
  std::vector<Index> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + x.axis(from));
  order.insert(order.begin() + x.axis(to), x.axis(from));
  return permute(x, order);
}

}  // namespace tutti::ops
