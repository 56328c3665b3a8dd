#include "ops/elementwise/activation.h"

#include "core/error.h"
#include "graph/onnx.h"
#include "ops/convolution/convolution.h"
#include "ops/elementwise/activation_kernels.h"
#include "ops/elementwise/add.h"
#include "ops/elementwise/pointwise.h"
#include "ops/elementwise/relu_signs.h"
#include "ops/reduce/column_sums.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

/// What these operations hold. `channels` are those of y.
struct Biased {
  Value x, bias, y;
  Index rows, channels;

  PlusBias sum(Pass& pass) const { return {pass.read(x), pass.read(bias), channels}; }
};

struct AddBias : Biased {
  static constexpr const char* kName = "add_bias";

  void forward(Pass& pass) const {
    pass.run(BiasForward{sum(pass), pass.write(y)}, {rows, channels});
  }

  void backward(Pass& pass) const {
    pass.hand_gradient(y, x);
    if (!pass.needs_gradient(bias)) return;
    sum_columns(pass, SumColumns{pass.gradient(y), channels}, rows, channels,
                pass.input_gradient(bias));
  }
};

struct Relu : Biased {
  static constexpr const char* kName = "relu";
  ReluSigns signs{y};

  void forward(Pass& pass) const {
    signs.forward(pass, [&]<class Keep>(Keep keep) {
      pass.run(ReluForward<Keep>{sum(pass), pass.write(y), keep}, {rows, channels});
    });
  }

  void backward(Pass& pass) const {
    pass_back(pass, [&] { return AsItIs{pass.read(y), channels}; });
  }

  template <class Values>
  void pass_back(Pass& pass, Values values) const {
    signs.backward(pass, values, [&]<class Test>(Test test) {
      const ReluBackward<Test> kernel{test, pass.gradient(y), pass.input_gradient(x), channels};
      sum_columns(pass, kernel, rows, channels, pass.input_gradient(bias));
    });
  }
};

struct ReluAdd : Relu {
  static constexpr const char* kName = "relu_add";
  Value skip;

  void forward(Pass& pass) const {
    signs.forward(pass, [&]<class Keep>(Keep keep) {
      pass.run(ReluAddForward<Keep>{sum(pass), pass.read(skip), pass.write(y), keep},
               {rows, channels});
    });
  }

  void backward(Pass& pass) const {
    pass.hand_gradient(y, skip);
    if (pass.needs_gradient(x) || pass.needs_gradient(bias))
      pass_back(pass, [&] { return sum(pass); });
  }
};

struct LeakyRelu : Biased {
  static constexpr const char* kName = LeakyRectifier::kName;
  LeakyRectifier function;

  void forward(Pass& pass) const {
    pass.run(LeakyReluForward{sum(pass), pass.write(y), function}, {rows, channels});
  }

  void backward(Pass& pass) const {
    if (!pass.needs_gradient(bias)) return Pointwise<LeakyRectifier>{function, x, y}.backward(pass);
    const LeakyReluBackward kernel{pass.read(y), pass.gradient(y), pass.input_gradient(x), channels,
                                   function};
    sum_columns(pass, kernel, rows, channels, pass.input_gradient(bias));
  }
};

struct Glu : Biased {
  static constexpr const char* kName = "glu";

  void forward(Pass& pass) const {
    pass.run(GluForward{{pass.read(x), pass.read(bias), channels}, pass.write(y)},
             {rows, channels});
  }

  void backward(Pass& pass) const {
    const GluBackward kernel{
        {pass.read(x), pass.read(bias), channels}, pass.gradient(y), pass.input_gradient(x)};
    if (!pass.needs_gradient(bias))
      return pass.run(GluBackwardWithoutSums{kernel}, {rows, channels});
    sum_columns(pass, kernel, rows, channels, pass.input_gradient(bias));
  }
};

Biased biased_of(Value x, Value bias, Index channels) {
  Shape shape = x.shape();
  shape.back() = channels;
  const Value y = x.graph().tensor(shape);
  return {x, bias, y, y.count() / channels, channels};
}

template <class T>
Value add_biased(Value x, Value bias, Index channels) {
  const T op{biased_of(x, bias, channels)};
  x.graph().add(op, {x, bias}, {op.y});
  return op.y;
}

Value fused_relu(Value x) {
  if (const auto* biased = x.graph().producer<AddBias>(x)) {
    if (const auto fused = fuse_relu_with_convolution(biased->x, biased->bias)) return *fused;
    const Relu op{biased_of(biased->x, biased->bias, x.extent(-1))};
    x.graph().add(op, {op.x, op.bias}, {op.y, op.signs.output()});
    return op.y;
  }
  if (const std::optional<Value> fused = fuse_relu_with_add(x)) return *fused;
  return pointwise(Rectifier{}, x);
}

Value fused_leaky_relu(Value x, LeakyRectifier function) {
  const auto* biased = x.graph().producer<AddBias>(x);
  if (biased == nullptr) return pointwise(function, x);
  const LeakyRelu op{biased_of(biased->x, biased->bias, x.extent(-1)), function};
  x.graph().add(op, {op.x, op.bias}, {op.y});
  return op.y;
}

Value fused_glu(Value x) {
  const Index channels = x.extent(-1) / 2;
  if (const auto* biased = x.graph().producer<AddBias>(x)) {
    return add_biased<Glu>(biased->x, biased->bias, channels);
  }
  return add_biased<Glu>(x, x.graph().constant(std::vector<float>(x.extent(-1))), channels);
}

/// Describes y = apply(x), which ONNX calls `type`.
Value activation(Value y, Value x, Value (*apply)(Value), const char* type) {
  return framewise(
      y, {x}, [=](const Values& in) { return apply(in[0]); },
      [=](Onnx& o) { return o.node(type, {o.of(x)}); });
}

}  // namespace

Value add_bias(Value x, Value bias) {
  expect_shapes(bias.count() == x.extent(-1), AddBias::kName, {x, bias});
  return framewise(
      add_biased<AddBias>(x, bias, x.extent(-1)), {x, bias},
      [](const Values& in) { return add_bias(in[0], in[1]); },
      [=](Onnx& o) {
        return o.node("Add", {o.of(x), o.parameter(bias, x.shape().size() - 1)});
      });
}

Value relu(Value x) { return activation(fused_relu(x), x, relu, "Relu"); }

Value leaky_relu(Value x, float slope) {
  if (!(slope >= 0)) throw InputError("leaky_relu needs a slope of at least 0, not {}", slope);
  return framewise(
      fused_leaky_relu(x, {slope}), {x}, [=](const Values& in) { return leaky_relu(in[0], slope); },
      [=](Onnx& o) {
        return o.node("LeakyRelu", {o.of(x)}, {{"alpha", slope}});
      });
}

Value sigmoid(Value x) { return activation(pointwise(Sigmoid{}, x), x, sigmoid, "Sigmoid"); }

Value tanh(Value x) { return activation(pointwise(Tanh{}, x), x, tanh, "Tanh"); }

Value glu(Value x) {
  expect_shapes(x.extent(-1) % 2 == 0, Glu::kName, {x});
  return framewise(
      fused_glu(x), {x}, [](const Values& in) { return glu(in[0]); },
      [=](Onnx& o) {
        const Onnx::Names halves = o.halves(o.of(x));
        return o.node("Mul", {halves[0], o.node("Sigmoid", {halves[1]})});
      });
}

std::optional<BiasedInput> bias_input_of(Value y) {
  const auto* sum = y.graph().producer<AddBias>(y);
  return sum != nullptr ? std::optional(BiasedInput{sum->x, sum->bias}) : std::nullopt;
}

std::optional<BiasedInput> relu_input_of(Value y) {
  const auto* relu = y.graph().producer<Relu>(y);
  return relu != nullptr ? std::optional(BiasedInput{relu->x, relu->bias}) : std::nullopt;
}

std::optional<Value> fuse_add_with_relu(Value a, Value b) {
  Graph& graph = a.graph();
  const auto* relu = graph.producer<Relu>(a);
  if (relu == nullptr) return std::nullopt;
  const ReluAdd fused{{biased_of(relu->x, relu->bias, relu->channels)}, b};
  graph.add(fused, {fused.x, fused.bias, b}, {fused.y, fused.signs.output()});
  return fused.y;
}

}  // namespace tutti::ops
