#include "ops/reduce/reduce.h"

#include <numeric>
#include <utility>

#include "graph/onnx.h"
#include "ops/reduce/column_sums.h"
#include "ops/reduce/partial_sums_kernels.h"
#include "ops/reduce/reduce_kernels.h"
#include "ops/shape/strided.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

/// Over the middle axis of [outer, length, inner].
void sum_middle(Pass& pass, const float* x, Index outer, Index length, Index inner, float* sums,
                float factor) {
  if (inner == 1 && length <= SumShortRows::kLongest)
    return pass.run(SumShortRows{x, sums, length, factor}, outer);
  const Index pieces = ceil_div(
      length, inner == 1 ? SumRowPieces::kPiece : chunk_rows(pass.traits(), outer * length, inner));
  float* to = pieces == 1 ? sums : pass.scratch(outer * pieces * inner);
  if (inner == 1) {
    pass.run(SumRowPieces{x, to, length, pieces, factor}, outer * pieces);
  } else {
    const Index chunk = ceil_div(length, pieces);
    const Index padded = chunk * pieces;
    pass.run(SumRuns{x, static_cast<int>(length), static_cast<int>(padded), Divisor(padded), inner,
                     factor, to},
             {outer * padded, inner, chunk});
  }
  if (pieces > 1) sum_middle(pass, to, outer, pieces, inner, sums, 1);
}

struct Reduce {
  static constexpr const char* kName = "reduce";
  Value x, y;
  float factor;
  // Copies, since asking for a shape allocates, which a live stream must not.
  Shape whole = x.shape();
  Shape reduced = y.shape();
  StridedLaunch spread{whole, {strides_of(reduced)}};

  void forward(Pass& pass) const {
    const float* from = pass.read(x);
    sum_into(pass, from, whole, pass.write(y), reduced, factor);
  }
  void backward(Pass& pass) const {
    pass.run(CopyStrided{spread.operand(0, pass.gradient(y)), factor, pass.input_gradient(x),
                         spread.columns()},
             spread.extent());
  }
};

struct ExampleDot {
  static constexpr const char* kName = "example_dot";
  Value a;
  std::optional<Value> b;
  Value y;

  Index length() const { return a.count() / y.count(); }
  void forward(Pass& pass) const {
    const Index pieces = ceil_div(length(), SumProductPieces::kPiece);
    auto* partials = pass.scratch<double>(y.count() * pieces);
    pass.run(
        SumProductPieces{pass.read(a), b ? pass.read(*b) : nullptr, partials, length(), pieces},
        y.count() * pieces);
    pass.run(AddPartialSums{partials, pass.write<double>(y), pieces, 1, 1, 1}, y.count());
  }
  void backward(Pass& pass) const {
    const auto give = [&](Value own, std::optional<Value> other) {
      if (!pass.needs_gradient(own)) return;
      pass.run(ScaleExamples{pass.gradient<double>(y), other ? pass.read(*other) : nullptr,
                             pass.input_gradient(own), length()},
               {y.count(), length()});
    };
    give(a, b);
    if (b) give(*b, a);
  }
};

Value reduce(Value x, std::vector<Index> axes, bool average) {
  Shape shape = x.shape();
  for (Index& axis : axes) shape[axis = x.axis(axis)] = 1;
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  if (axes.empty()) return x;
  const Value y = x.graph().tensor(shape);
  x.graph().add(
      Reduce{x, y, average ? static_cast<float>(y.count()) / static_cast<float>(x.count()) : 1},
      {x}, {y});
  if (std::ranges::count(axes, 1) > 0) x.graph().set_time(y, false);
  const auto onnx = [=](Onnx& o) {
    Shape theirs = axes;
    for (Index& axis : theirs) axis = Onnx::axis(axis, x.rank());
    return average ? o.node("ReduceMean", {o.of(x)}, {{"axes", theirs}})
                   : o.node("ReduceSum", {o.of(x), o.integers(theirs)});
  };
  return framewise_unless(
      axes.front() < 2 ? "it sums or normalises over all of time" : nullptr, y, {x},
      [=](const Values& in) { return reduce(in[0], axes, average); }, onnx);
}

Value add_example_dot(Value a, std::optional<Value> b) {
  const Value y = a.graph().tensor({a.extent(0), 1}, Type::Double);
  a.graph().add(ExampleDot{a, b, y}, {a, b.value_or(a)}, {y});
  return y;
}

}  // namespace

// A run of neighbouring axes at a time, from the first, since those sums are the best vectorised.
void sum_into(Pass& pass, const float* x, const Shape& shape, float* sums, const Shape& reduced,
              float factor) {
  if (shape == reduced) return sum_middle(pass, x, element_count(shape), 1, 1, sums, factor);
  for (Index axis = 0;;) {
    const auto product = [](const Shape& of, Index first, Index end) {
      return std::accumulate(of.begin() + first, of.begin() + end, Index{1}, std::multiplies());
    };
    while (shape[axis] == reduced[axis]) ++axis;
    const Index first = axis;
    while (axis < std::ssize(shape) && reduced[axis] == 1) ++axis;
    const Index outer = product(reduced, 0, first);
    const Index length = product(shape, first, axis);
    const Index inner = product(shape, axis, std::ssize(shape));
    const bool last = std::equal(shape.begin() + axis, shape.end(), reduced.begin() + axis);
    float* to = last ? sums : pass.scratch(outer * inner);
    sum_middle(pass, x, outer, length, inner, to, std::exchange(factor, 1));
    if (last) return;
    x = to;
  }
}

Value sum(Value x, std::vector<Index> axes) { return reduce(x, std::move(axes), false); }

Value mean(Value x, std::vector<Index> axes) { return reduce(x, std::move(axes), true); }

Value example_total(Value x) { return add_example_dot(x, std::nullopt); }

Value example_dot(Value a, Value b) {
  expect_shapes(a.shape() == b.shape(), ExampleDot::kName, {a, b});
  return add_example_dot(a, b);
}

}  // namespace tutti::ops
