#include "ops/elementwise/doubles.h"

#include "graph/pass.h"

namespace tutti::ops {
namespace {

struct InDoubles {
  static constexpr const char* kName = "double_arithmetic";
  DoubleFormula formula;
  Value a;
  std::optional<Value> b;
  double constant;
  Value y;

  DoubleOperands operands(Pass& pass) const {
    return {formula, pass.read<double>(a), b ? pass.read<double>(*b) : nullptr, constant};
  }
  void forward(Pass& pass) const {
    pass.run(DoubleArithmetic{operands(pass), pass.write<double>(y)}, y.count());
  }
  void backward(Pass& pass) const {
    const auto share = [&](std::optional<Value> of) {
      return of && pass.needs_gradient(*of) ? pass.input_gradient<double>(*of) : nullptr;
    };
    pass.run(DoubleArithmeticBackward{operands(pass), pass.gradient<double>(y), share(a), share(b)},
             y.count());
  }
};

}  // namespace

Value in_doubles(DoubleFormula formula, Value a, std::variant<Value, double> b) {
  InDoubles op{formula, a, std::nullopt, 0, a.graph().tensor(a.shape(), Type::Double)};
  if (const Value* other = std::get_if<Value>(&b)) {
    expect_shapes(a.type() == other->type() && a.shape() == other->shape(), InDoubles::kName,
                  {a, *other});
    op.b = *other;
  } else {
    op.constant = std::get<double>(b);
  }
  a.graph().add(op, {a, op.b.value_or(a)}, {op.y});
  return op.y;
}

}  // namespace tutti::ops
