#include "ops/norm/layer_norm.h"

#include "graph/onnx.h"
#include "ops/norm/layer_norm_kernels.h"
#include "ops/reduce/column_sums.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct LayerNorm {
  static constexpr const char* kName = "layer_norm";
  Value x, gains, y, moments;
  Index rows, width;
  double eps;

  void forward(Pass& pass) const {
    pass.run(LayerNormRows{pass.read(x), pass.read(gains), pass.write(y), pass.write(moments),
                           width, eps},
             rows);
  }

  void backward(Pass& pass) const {
    const NormalisedValues scores{pass.read(x), pass.read(moments), width};
    const float* dy = pass.gradient(y);
    if (pass.needs_gradient(x)) {
      pass.run(LayerNormRowsBackward{scores, pass.read(gains), dy, pass.input_gradient(x)}, rows);
    }
    if (pass.needs_gradient(gains)) {
      sum_columns(pass, LayerNormGainGradient{scores, dy}, rows, width, pass.input_gradient(gains));
    }
  }
};

}  // namespace

Value layer_norm(Value x, Value gains, double eps) {
  const Index width = x.extent(-1);
  expect_shapes(gains.count() == width, LayerNorm::kName, {x, gains});
  const Index rows = x.count() / width;
  const Value y = x.graph().tensor(x.shape());
  const Value moments = x.graph().tensor({rows, 2});
  x.graph().add(LayerNorm{x, gains, y, moments, rows, width, eps}, {x, gains}, {y, moments});
  return framewise(
      y, {x, gains}, [=](const Values& in) { return layer_norm(in[0], in[1], eps); },
      [=](Onnx& o) {
        const Onnx::Attributes over_channels{{"axes", Shape{1}}};
        const Onnx::Name centred =
            o.node("Sub", {o.of(x), o.node("ReduceMean", {o.of(x)}, over_channels)});
        const Onnx::Name variance =
            o.node("ReduceMean", {o.node("Mul", {centred, centred})}, over_channels);
        const Onnx::Name spread =
            o.node("Sqrt", {o.node("Add", {variance, o.number(static_cast<float>(eps))})});
        return o.node("Mul",
                      {o.node("Div", {centred, spread}), o.parameter(gains, x.shape().size() - 1)});
      });
}

}  // namespace tutti::ops
