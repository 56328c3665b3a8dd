#include "ops/standardise.h"

#include "graph/onnx.h"
#include "ops/column_sums.h"
#include "ops/standardise_kernels.h"
#include "ops/streaming.h"

namespace tutti {
namespace {

struct Standardise {
  static constexpr const char* kName = "layer_norm";
  Value x, gains, y, moments;
  Index rows, width;
  double eps;

  void forward(Pass& pass) const {
    pass.run(StandardiseRows{pass.read(x), pass.read(gains), pass.write(y), pass.write(moments),
                             width, eps},
             rows);
  }

  void backward(Pass& pass) const {
    const StandardScores scores{pass.read(x), pass.read(moments), width};
    const float* dy = pass.gradient(y);
    if (x.needs_gradient()) {
      pass.run(StandardiseRowsBackward{scores, pass.read(gains), dy, pass.input_gradient(x)}, rows);
    }
    if (gains.needs_gradient()) {
      sum_columns(pass, StandardGainGradient{scores, dy}, rows, width, pass.input_gradient(gains));
    }
  }
};

}  // namespace

Value standardise(Value x, Value gains, double eps) {
  const Index width = x.extent(-1);
  expect_shapes(gains.count() == width, Standardise::kName, {x, gains});
  const Index rows = x.count() / width;
  const Value y = x.graph().tensor(x.shape());
  const Value moments = x.graph().tensor({rows, 2});
  x.graph().add(Standardise{x, gains, y, moments, rows, width, eps}, {x, gains}, {y, moments});
  return framewise(
      y, {x, gains}, [=](const Values& in) { return standardise(in[0], in[1], eps); },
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

}  // namespace tutti
