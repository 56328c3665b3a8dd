#include "ops/spectral/spectrum.h"

#include "core/error.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/shape/concat.h"
#include "ops/shape/crop.h"
#include "ops/spectral/spectrum_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct TakeMagnitudes {
  static constexpr const char* kName = "magnitude";
  Value spectrum, y;
  Index rows, width;
  float exponent, lift;

  void forward(Pass& pass) const {
    pass.run(PlanarMagnitudes{pass.read(spectrum), pass.write(y), width, exponent, lift},
             {rows, width});
  }

  void backward(Pass& pass) const {
    pass.run(PlanarMagnitudesBackward{pass.read(spectrum), pass.read(y), pass.gradient(y),
                                      pass.input_gradient(spectrum), width, exponent, lift},
             {rows, width});
  }
};

struct ApplyMask {
  static constexpr const char* kName = "apply_mask";
  Value spectrum, mask, y;
  Index rows, width;

  void forward(Pass& pass) const {
    pass.run(MaskPlanes{pass.read(spectrum), pass.read(mask), pass.write(y), width}, {rows, width});
  }

  void backward(Pass& pass) const {
    const float* dy = pass.gradient(y);
    if (pass.needs_gradient(spectrum)) {
      pass.run(MaskPlanes{dy, pass.read(mask), pass.input_gradient(spectrum), width},
               {rows, width});
    }
    if (pass.needs_gradient(mask)) {
      pass.run(PlanarMaskGradient{pass.read(spectrum), dy, pass.input_gradient(mask), width},
               {rows, width});
    }
  }
};

struct ComplexMultiply {
  static constexpr const char* kName = "complex_multiply";
  Value a, b, y;
  Index rows, width;

  void forward(Pass& pass) const {
    pass.run(MultiplyPlanes{pass.read(a), pass.read(b), pass.write(y), width, 1}, {rows, width});
  }
  void backward(Pass& pass) const {
    for (const auto& [own, other] : {std::pair(a, b), std::pair(b, a)}) {
      if (!pass.needs_gradient(own)) continue;
      pass.run(
          MultiplyPlanes{pass.gradient(y), pass.read(other), pass.input_gradient(own), width, -1},
          {rows, width});
    }
  }
};

/// With one real number for each complex one.
Shape real_shape(Value spectrum, const char* operation) {
  expect_shapes(spectrum.extent(-1) % 2 == 0, operation, {spectrum});
  Shape shape = spectrum.shape();
  shape.back() /= 2;
  return shape;
}

}  // namespace

Value magnitudes(Value spectrum, float exponent, float lift) {
  Graph& graph = spectrum.graph();
  const Value y = graph.tensor(real_shape(spectrum, TakeMagnitudes::kName));
  const Index width = y.extent(-1);
  graph.add(TakeMagnitudes{spectrum, y, y.count() / width, width, exponent, lift}, {spectrum}, {y});
  return framewise(
      y, {spectrum}, [=](const Values& in) { return magnitudes(in[0], exponent, lift); },
      [=](Onnx& o) {
        const Onnx::Names squares = o.halves(o.node("Mul", {o.of(spectrum), o.of(spectrum)}));
        const Onnx::Name power = o.node("Add", {o.node("Add", squares), o.number(lift)});
        return o.node("Pow", {power, o.number(exponent / 2)});
      });
}

Value apply_mask(Value spectrum, Value mask) {
  if (mask.extent(-1) * 2 != spectrum.extent(-1)) {
    throw InputError(
        "apply_mask needs a spectrum and then a mask with half its channels, but gets {} and {}",
        to_text(spectrum.shape()), to_text(mask.shape()));
  }
  expect_shapes(mask.shape() == real_shape(spectrum, ApplyMask::kName), ApplyMask::kName,
                {spectrum, mask});
  Graph& graph = spectrum.graph();
  const Value y = graph.tensor(spectrum.shape());
  const Index width = mask.extent(-1);
  graph.add(ApplyMask{spectrum, mask, y, mask.count() / width, width}, {spectrum, mask}, {y});
  return framewise(
      y, {spectrum, mask}, [](const Values& in) { return apply_mask(in[0], in[1]); },
      [=](Onnx& o) {
        return o.node("Mul",
                      {o.of(spectrum), o.node("Concat", {o.of(mask), o.of(mask)}, {{"axis", 1}})});
      });
}

Value complex_multiply(Value a, Value b) {
  expect_shapes(a.shape() == b.shape(), ComplexMultiply::kName, {a, b});
  const Index width = real_shape(a, ComplexMultiply::kName).back();
  const Value y = a.graph().tensor(a.shape());
  a.graph().add(ComplexMultiply{a, b, y, y.count() / (2 * width), width}, {a, b}, {y});
  const auto onnx = [=](Onnx& o) {
    const Onnx::Names left = o.halves(o.of(a));
    const Onnx::Names right = o.halves(o.of(b));
    const auto product = [&](int i, int j) { return o.node("Mul", {left[i], right[j]}); };
    return o.node("Concat",
                  {o.node("Sub", {product(0, 0), product(1, 1)}),
                   o.node("Add", {product(0, 1), product(1, 0)})},
                  {{"axis", 1}});
  };
  return framewise(
      y, {a, b}, [](const Values& in) { return complex_multiply(in[0], in[1]); }, onnx);
}

Value compress(Value spectrum, float exponent) {
  return apply_mask(spectrum, magnitudes(spectrum, exponent - 1));
}

Value phases(Value spectrum) {
  const Index width = real_shape(spectrum, "phase").back();
  const Value real = slice(spectrum, -1, {0, width});
  return atan2(slice(spectrum, -1, {width, width}), real);
}

Value polar(Value magnitude, Value phase) {
  const Value real = magnitude * cos(phase);
  return concat(real, magnitude * sin(phase));
}

}  // namespace tutti::ops
