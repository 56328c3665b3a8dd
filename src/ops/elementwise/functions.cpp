#include "ops/elementwise/functions.h"

#include <cmath>

#include "graph/onnx.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/doubles.h"
#include "ops/elementwise/functions_kernels.h"
#include "ops/elementwise/pointwise.h"
#include "ops/norm/batch_norm.h"
#include "ops/reduce/column_sums.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

using WriteFunction = std::function<Onnx::Name(Onnx& o, const Onnx::Name& input)>;

/// `operand` is its second input, if it has one.
WriteFunction onnx_operator(const char* type, std::optional<float> operand = {}) {
  return [=](Onnx& o, const Onnx::Name& in) {
    return operand ? o.node(type, {in, o.number(*operand)}) : o.node(type, {in});
  };
}

template <class Function>
Value apply_function(Function function, Value x, const WriteFunction& write) {
  return framewise(
      pointwise(function, x), {x},
      [=](const Values& in) { return apply_function(function, in[0], write); },
      [=](Onnx& o) { return write(o, o.of(x)); });
}

struct BiasSilu : BiasedInput {
  static constexpr const char* kName = Silu::kName;
  Value y;
  Index channels = y.extent(-1);
  Index rows = y.count() / channels;

  PlusBias sum(Pass& pass) const { return {pass.read(x), pass.read(bias), channels}; }
  void forward(Pass& pass) const {
    pass.run(SiluForward{sum(pass), pass.write(y)}, {rows, channels});
  }
  void backward(Pass& pass) const {
    const SiluBackward kernel{sum(pass), pass.gradient(y), pass.input_gradient(x)};
    sum_columns(pass, kernel, rows, channels, pass.input_gradient(bias));
  }
};

Value fused_silu(Value x) {
  if (const std::optional<Value> fused = fuse_silu_with_norm(x)) return *fused;
  const std::optional<BiasedInput> before = bias_input_of(x);
  if (!before) return pointwise(Silu{}, x);
  const BiasSilu op{*before, x.graph().tensor(x.shape())};
  x.graph().add(op, {op.x, op.bias}, {op.y});
  return op.y;
}

}  // namespace

Value silu(Value x) {
  return framewise(
      fused_silu(x), {x}, [](const Values& in) { return silu(in[0]); },
      [=](Onnx& o) {
        return o.node("Mul", {o.of(x), o.node("Sigmoid", {o.of(x)})});
      });
}

Value gelu(Value x) {
  return apply_function(Gelu{}, x, [](Onnx& o, const Onnx::Name& in) {
    const Onnx::Name error = o.node("Erf", {o.node("Mul", {in, o.number(0.707106781F)})});
    return o.node("Mul",
                  {o.node("Mul", {in, o.number(0.5F)}), o.node("Add", {error, o.number(1)})});
  });
}

Value exp(Value x) { return apply_function(Exponential{}, x, onnx_operator("Exp")); }

Value sin(Value x) { return apply_function(Sine{}, x, onnx_operator("Sin")); }

Value cos(Value x) { return apply_function(Cosine{}, x, onnx_operator("Cos")); }

Value abs(Value x) { return apply_function(Absolute{}, x, onnx_operator("Abs")); }

Value square(Value x) {
  return apply_function(Square{}, x, [](Onnx& o, const Onnx::Name& in) {
    return o.node("Mul", {in, in});
  });
}

Value rsqrt(Value x) {
  return apply_function(InverseRoot{}, x, [](Onnx& o, const Onnx::Name& in) {
    return o.node("Reciprocal", {o.node("Sqrt", {in})});
  });
}

Value power(Value x, float exponent) {
  if (exponent == 0) return scale_shift(x, 0, 1);
  if (exponent == 1) return x;
  if (exponent == 2) return square(x);
  const float rest = std::abs(std::fmod(exponent, 2.0F));
  return apply_function(Power{exponent, rest == 0   ? 1
                                        : rest == 1 ? -1
                                                    : kUndefined},
                        x, onnx_operator("Pow", exponent));
}

Value log(Value x) {
  if (x.type() == Type::Double) return in_doubles(DoubleFormula::Log, x, 0.0);
  return apply_function(Logarithm{}, x, onnx_operator("Log"));
}

Value at_least(Value x, double floor) {
  if (x.type() == Type::Double) return in_doubles(DoubleFormula::Maximum, x, floor);
  return apply_function(Floor{static_cast<float>(floor)}, x,
                        onnx_operator("Max", static_cast<float>(floor)));
}

Value scale_shift(Value x, double factor, double offset) {
  if (x.type() == Type::Double) {
    if (factor != 1) x = in_doubles(DoubleFormula::Multiply, x, factor);
    return offset != 0 ? in_doubles(DoubleFormula::Add, x, offset) : x;
  }
  const ScaleShift function{static_cast<float>(factor), static_cast<float>(offset)};
  return apply_function(function, x, [=](Onnx& o, const Onnx::Name& in) {
    return o.node("Add",
                  {o.node("Mul", {in, o.number(function.factor)}), o.number(function.offset)});
  });
}

}  // namespace tutti::ops
