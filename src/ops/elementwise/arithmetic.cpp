#include "ops/elementwise/arithmetic.h"

#include <numbers>

#include "graph/onnx.h"
#include "ops/elementwise/arithmetic_kernels.h"
#include "ops/elementwise/doubles.h"
#include "ops/norm/batch_norm.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/reshape.h"
#include "ops/shape/strided.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

template <class Function>
struct Binary {
  static constexpr const char* kName = Function::kName;
  std::array<Value, 2> sides;
  Value y;
  StridedLaunch layout{y.shape(), {strides_of(sides[0].shape()), strides_of(sides[1].shape())}};

  StridedOperand operand(Pass& pass, int side) const {
    return layout.operand(side, pass.read(sides[side]));
  }

  void forward(Pass& pass) const {
    pass.run(BinaryForward<Function>{operand(pass, 0), operand(pass, 1), pass.write(y),
                                     layout.columns()},
             layout.extent());
  }
  void backward(Pass& pass) const {
    if (pass.needs_gradient(sides[0])) pass_back<0>(pass);
    if (pass.needs_gradient(sides[1])) pass_back<1>(pass);
  }

  template <int kSide>
  void pass_back(Pass& pass) const {
    const Value own = sides[kSide];
    const bool whole = own.count() == y.count();
    if constexpr (requires { Function::kSign; }) {
      const float sign = kSide == 0 ? 1 : Function::kSign;
      if (whole && sign == 1) return pass.hand_gradient(y, own);
      const float* dy = pass.gradient(y);
      sum_into(pass, dy, y.shape(), pass.input_gradient(own), own.shape(), sign);
    } else {
      float* spread = whole ? pass.input_gradient(own) : pass.scratch(y.count());
      pass.run(
          BinaryBackward<Function, kSide>{
              Function::kNeedsOwn ? operand(pass, kSide) : StridedOperand(),
              operand(pass, 1 - kSide), pass.gradient(y), spread, layout.columns()},
          layout.extent());
      if (!whole) sum_into(pass, spread, y.shape(), pass.input_gradient(own), own.shape());
    }
  }
};

using WriteBinary = std::function<Onnx::Name(Onnx& o, const Onnx::Name& a, const Onnx::Name& b)>;

WriteBinary binary_operator(const char* type) {
  return [=](Onnx& o, const Onnx::Name& a, const Onnx::Name& b) { return o.node(type, {a, b}); };
}

Value with_rank(Value x, Index rank) {
  Shape shape = x.shape();
  shape.insert(shape.begin(), std::max<Index>(rank - x.rank(), 0), 1);
  return x.rank() >= rank ? x : view(x, shape);
}

template <class Function>
Value binary(Value left, Value right, const WriteBinary& write) {
  const Value a = with_rank(left, right.rank());
  const Value b = with_rank(right, left.rank());
  Shape shape = a.shape();
  for (int axis = 0; axis < a.rank(); ++axis) {
    const Index other = b.extent(axis);
    expect_shapes(shape[axis] == other || std::min(shape[axis], other) == 1, Function::kName,
                  {left, right});
    shape[axis] = std::max(shape[axis], other);
  }
  expect_shapes(a.type() == Type::Float && b.type() == Type::Float, Function::kName, {left, right});
  const Value y = a.graph().tensor(shape);
  a.graph().add(Binary<Function>{{a, b}, y}, {a, b}, {y});
  return framewise(
      y, {a, b}, [=](const Values& in) { return binary<Function>(in[0], in[1], write); },
      [=](Onnx& o) { return write(o, o.of(a), o.of(b)); });
}

template <class Function>
Value arithmetic(Value a, Value b, DoubleFormula formula, const char* type) {
  return a.type() == Type::Double ? in_doubles(formula, a, b)
                                  : binary<Function>(a, b, binary_operator(type));
}

Onnx::Name write_angle(Onnx& o, const Onnx::Name& y, const Onnx::Name& x) {
  constexpr float kPi = std::numbers::pi_v<float>;
  const Onnx::Name zero = o.number(0);
  const Onnx::Name width = o.node("Max", {o.node("Abs", {x}), o.number(1e-37F)});
  const Onnx::Name rise = o.node("Atan", {o.node("Div", {o.node("Abs", {y}), width})});
  const Onnx::Name upper =
      o.node("Where", {o.node("Less", {x, zero}), o.node("Sub", {o.number(kPi), rise}), rise});
  return o.node("Where", {o.node("Less", {y, zero}), o.node("Neg", {upper}), upper});
}

}  // namespace

Value broadcast_add(Value a, Value b) {
  return arithmetic<Addition>(a, b, DoubleFormula::Add, "Add");
}

Value subtract(Value a, Value b) {
  return arithmetic<Subtraction>(a, b, DoubleFormula::Subtract, "Sub");
}

Value multiply(Value a, Value b) {
  return arithmetic<Multiplication>(a, b, DoubleFormula::Multiply, "Mul");
}

Value divide(Value a, Value b) { return arithmetic<Division>(a, b, DoubleFormula::Divide, "Div"); }

Value atan2(Value y, Value x) { return binary<Angle>(y, x, write_angle); }

Value prelu(Value x, Value slope) {
  const std::optional<Value> fused = fuse_prelu_with_norm(x, slope);
  if (!fused) return binary<ParametricRectifier>(x, slope, binary_operator("PRelu"));
  const Value spread = with_rank(slope, x.rank());
  return framewise(
      *fused, {x, spread}, [](const Values& in) { return prelu(in[0], in[1]); },
      [=](Onnx& o) {
        return o.node("PRelu", {o.of(x), o.of(spread)});
      });
}

}  // namespace tutti::ops
