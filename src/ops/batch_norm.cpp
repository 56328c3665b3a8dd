#include "ops/batch_norm.h"

#include <limits>

#include "graph/onnx.h"
#include "ops/batch_norm_kernels.h"
#include "ops/column_sums.h"
#include "ops/streaming.h"

namespace tutti {
namespace {

/// What all three operations hold.
struct Norm {
  Value x, weight, bias, factors, y;
  Index rows, channels;
  double eps;
  Then then;

  Affine affine(Pass& pass) const {
    return {pass.read(x), pass.read(factors), pass.read(bias), channels,
            then == Then::Relu ? 0 : -std::numeric_limits<float>::infinity()};
  }

  FactorWriter writer(Pass& pass) const {
    return {pass.read(weight), pass.write(factors), channels, eps};
  }

  void apply(Pass& pass) const {
    pass.run(ApplyAffine{affine(pass), pass.write(y)}, {rows, channels});
  }

  void parameter_gradients(Pass& pass, double* slot) const {
    float* sums = pass.scratch(2 * channels);
    sum_columns(pass, AffineSums{affine(pass), pass.gradient(y)}, rows, channels, sums);
    pass.run(AffineGradients{sums, pass.read(factors), pass.input_gradient(weight),
                             pass.input_gradient(bias), slot, channels},
             channels);
  }

  void input_gradient(Pass& pass, const float* corrections) const {
    pass.run(
        AffineInputGradient{affine(pass), pass.gradient(y), corrections, pass.input_gradient(x)},
        {rows, channels});
  }
};

// Its backward pass comes after the sync point, so it gives all of x's gradient in one sweep.
struct TakeMoments : Norm {
  static constexpr const char* kName = "batch_norm";
  Value table;

  void forward(Pass& pass) const {
    float* sums = pass.scratch(2 * channels);
    sum_columns(pass, ShiftedSums{pass.read(x), channels}, rows, channels, sums);
    pass.run(
        FillMoments{pass.read(x), sums, pass.own_slot(table), channels, static_cast<double>(rows)},
        channels);
  }

  void backward(Pass& pass) const {
    float* corrections = pass.scratch(2 * channels);
    pass.run(BatchCorrections{{pass.read<double>(table), pass.shards(), channels},
                              {pass.gradient<double>(table), pass.shards(), channels},
                              pass.read(factors),
                              corrections},
             channels);
    input_gradient(pass, corrections);
  }
};

struct ByBatch : Norm {
  static constexpr const char* kName = "batch_norm";
  Value table;

  void forward(Pass& pass) const {
    pass.run(FactorsOfBatch{{pass.read<double>(table), pass.shards(), channels}, writer(pass)},
             channels);
    apply(pass);
  }

  void backward(Pass& pass) const {
    parameter_gradients(pass, x.needs_gradient() ? pass.own_gradient_slot(table) : nullptr);
  }
};

struct ByRunning : Norm {
  static constexpr const char* kName = "batch_norm";
  Value mean, variance;

  void forward(Pass& pass) const {
    pass.run(FactorsOfRunning{pass.read(mean), pass.read(variance), writer(pass)}, channels);
    apply(pass);
  }

  void backward(Pass& pass) const {
    if (weight.needs_gradient() || bias.needs_gradient()) parameter_gradients(pass, nullptr);
    if (x.needs_gradient())
      input_gradient(pass, pass.zeroed(pass.scratch(2 * channels), 2 * channels));
  }
};

Norm norm_of(Value x, Value weight, Value bias, double eps, Then then) {
  const Index channels = x.extent(-1);
  expect_shapes(weight.count() == channels && bias.count() == channels, ByBatch::kName,
                {x, weight});
  return {x,
          weight,
          bias,
          x.graph().tensor({3, channels}),
          x.graph().tensor(x.shape()),
          x.count() / channels,
          channels,
          eps,
          then};
}

}  // namespace

Normalised normalise_by_batch(Value x, Value weight, Value bias, double eps, Then then) {
  const Norm norm = norm_of(x, weight, bias, eps, then);
  const Value table = x.graph().table(2 * norm.channels + 1);
  x.graph().add(TakeMoments{norm, table}, {x}, {table});
  x.graph().add(ByBatch{norm, table}, {x, table, weight, bias}, {norm.y, norm.factors});
  return {norm.y, table};
}

Value normalise_by(Value x, Value weight, Value bias, Value mean, Value variance, double eps,
                   Then then) {
  const Norm norm = norm_of(x, weight, bias, eps, then);
  x.graph().add(ByRunning{norm, mean, variance}, {x, weight, bias, mean, variance},
                {norm.y, norm.factors});
  return framewise(
      norm.y, {x, weight, bias, mean, variance},
      [=](const Values& in) { return normalise_by(in[0], in[1], in[2], in[3], in[4], eps, then); },
      [=](Onnx& o) {
        const Onnx::Name y = o.node("BatchNormalization",
                                    {o.of(x), o.parameter(weight), o.parameter(bias),
                                     o.parameter(mean), o.parameter(variance)},
                                    {{"epsilon", static_cast<float>(eps)}});
        return then == Then::Relu ? o.node("Relu", {y}) : y;
      });
}

Value batch_norm(const Builder& net, Value x, const BatchNormOptions& options, Then then) {
  Graph& graph = x.graph();
  const Index channels = x.extent(-1);
  const Value weight = net.parameter("weight", {channels}, 0, 1);
  const Value bias = net.parameter("bias", {channels}, 0);
  const Value mean = net.statistic("running_mean", {channels}, 0);
  const Value variance = net.statistic("running_var", {channels}, 1);
  if (!graph.is_training() || graph.parameter_of(mean).frozen) {
    return normalise_by(x, weight, bias, mean, variance, options.eps, then);
  }
  const Normalised result = normalise_by_batch(x, weight, bias, options.eps, then);
  graph.on_accept(result.moments, [channels, momentum = options.momentum,
                                   means = graph.parameter_of(mean).range.first,
                                   variances = graph.parameter_of(variance).range.first](
                                      Stream& stream, const double* slots, Index shards,
                                      float* weights) {
    launch(stream,
           UpdateRunning{{slots, shards, channels}, weights + means, weights + variances, momentum},
           channels);
  });
  return result.y;
}

}  // namespace tutti
