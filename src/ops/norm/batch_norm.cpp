#include "ops/norm/batch_norm.h"

#include <limits>

#include "graph/onnx.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"
#include "ops/elementwise/relu_signs.h"
#include "ops/norm/batch_norm_kernels.h"
#include "ops/reduce/column_sums.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Running {
  Value mean, variance;
  /// With this they follow the batch's statistics. Without, they are used in their place.
  std::optional<double> momentum;
};

/// A batch norm, with what it has taken in from its neighbours.
struct Norm {
  Value x, weight, bias;
  double eps;
  Then then;
  std::optional<Running> running;
  /// With this, the input is relu(x + relu_bias).
  std::optional<Value> relu_bias;
  /// With this, the output is relu(y + skip).
  std::optional<Value> skip;

  bool by_batch() const { return !running || running->momentum; }
  Index channels() const { return x.extent(-1); }
  Index rows() const { return x.count() / channels(); }
  Values inputs() const { return relu_bias ? Values{x, *relu_bias} : Values{x}; }
  bool passes_gradient() const { return std::ranges::any_of(inputs(), &Value::needs_gradient); }
};

/// The launches that the operations are made of.
struct Sweeps : Norm {
  static constexpr const char* kName = "batch_norm";
  Value factors, y;
  ReluSigns signs{y};

  AsItIs plain(Pass& pass) const { return {pass.read(x), channels()}; }
  AfterRelu rectified(Pass& pass) const {
    return {pass.read(x), pass.read(relu_bias.value()), channels()};
  }

  template <class F>
  void with_input(Pass& pass, F f) const {
    relu_bias ? f(rectified(pass)) : f(plain(pass));
  }

  template <class Input>
  Affine<Input> affine(Pass& pass, const Input& input) const {
    return {input, pass.read(factors), pass.read(bias),
            then == Then::Relu ? 0 : -std::numeric_limits<float>::infinity()};
  }

  FactorWriter writer(Pass& pass) const {
    return {pass.read(weight), pass.write(factors), channels(), eps};
  }

  void take_moments(Pass& pass, Value gathered, bool alone) const {
    with_input(pass, [&]<class Input>(const Input& input) {
      sum_columns(pass, ShiftedSums<Input>{input}, rows(), channels(),
                  FillMoments<Input>{input, pass.own_slot(gathered), static_cast<double>(rows()),
                                     alone, alone ? writer(pass) : FactorWriter{}});
    });
  }

  void apply(Pass& pass) const {
    const Extent extent(rows(), channels());
    if (skip) {
      return signs.forward(pass, [&]<class Keep>(Keep keep) {
        pass.run(ApplyAffineAddRelu<Keep>{affine(pass, plain(pass)), pass.read(*skip),
                                          pass.write(y), keep},
                 extent);
      });
    }
    with_input(pass, [&]<class Input>(const Input& input) {
      pass.run(ApplyAffine<Input>{affine(pass, input), pass.write(y)}, extent);
    });
  }

  /// `slot` and `corrections` are as AffineGradients takes them. With a skip, `d_sum` gets the
  /// gradient of the sum.
  void parameter_gradients(Pass& pass, float* d_sum, double* slot, float* corrections) const {
    const auto sum = [&](const auto& kernel) {
      sum_columns(pass, kernel, rows(), channels(),
                  AffineGradients{pass.input_gradient(weight),
                                  pass.input_gradient(bias),
                                  slot,
                                  {pass.read(factors), corrections, channels()},
                                  static_cast<double>(rows())});
    };
    const float* dy = pass.gradient(y);
    if (skip) {
      const auto output = [&] { return AsItIs{pass.read(y), channels()}; };
      return signs.backward(pass, output, [&]<class Test>(Test test) {
        sum(AffineAddReluSums<Test>{affine(pass, plain(pass)), test, dy, d_sum});
      });
    }
    with_input(pass, [&]<class Input>(const Input& input) {
      sum(AffineSums<Input>{affine(pass, input), dy});
    });
  }

  void input_gradient(Pass& pass, const float* dy, const float* corrections) const {
    float* dx = pass.input_gradient(x);
    if (!relu_bias) {
      return pass.run(AffineInputGradient{affine(pass, plain(pass)), dy, corrections, dx},
                      {rows(), channels()});
    }
    sum_columns(pass, AffineReluInputGradient{affine(pass, rectified(pass)), dy, corrections, dx},
                rows(), channels(), pass.input_gradient(*relu_bias));
  }
};

// Over all shards, it is two operations with a sync point between. `unwritten` stands for the
// normalised values, and brings their gradient back to the first. That one's backward pass comes
// after the sync point, so it gives all of x's gradient in one sweep.
struct TakeMoments : Sweeps {
  Value gathered, unwritten;

  void forward(Pass& pass) const { take_moments(pass, gathered, false); }

  void backward(Pass& pass) const {
    float* corrections = pass.scratch(2 * channels());
    pass.run(BatchCorrections{{pass.read<double>(gathered), pass.shards(), channels()},
                              {pass.gradient<double>(gathered), pass.shards(), channels()},
                              {pass.read(factors), corrections, channels()}},
             channels());
    input_gradient(pass, pass.gradient(unwritten), corrections);
  }
};

struct ByAllShards : Sweeps {
  /// With a skip, `unwritten` stands for the sum.
  Value gathered, unwritten;

  void forward(Pass& pass) const {
    pass.run(FactorsOfBatch{{pass.read<double>(gathered), pass.shards(), channels()}, writer(pass)},
             channels());
    apply(pass);
  }

  void backward(Pass& pass) const {
    if (!skip) pass.hand_gradient(y, unwritten);
    float* d_sum = skip ? pass.input_gradient(unwritten) : nullptr;
    parameter_gradients(pass, d_sum, passes_gradient() ? pass.own_gradient_slot(gathered) : nullptr,
                        nullptr);
  }
};

/// By this shard's statistics, which go into `gathered`, or else by the running ones.
struct WithoutSync : Sweeps {
  std::optional<Value> gathered;

  void forward(Pass& pass) const {
    if (gathered) {
      take_moments(pass, *gathered, true);
    } else {
      const auto& [mean, variance, momentum] = running.value();
      pass.run(FactorsOfRunning{pass.read(mean), pass.read(variance), writer(pass)}, channels());
    }
    apply(pass);
  }

  void backward(Pass& pass) const {
    float* corrections = pass.scratch(2 * channels());
    float* d_sum = skip ? pass.input_gradient(*skip) : nullptr;
    if (gathered || skip || weight.needs_gradient() || bias.needs_gradient()) {
      parameter_gradients(pass, d_sum, nullptr, gathered ? corrections : nullptr);
    }
    if (!passes_gradient()) return;
    if (!gathered) pass.zeroed(corrections, 2 * channels());
    input_gradient(pass, skip ? d_sum : pass.gradient(y), corrections);
  }
};

void follow_batch(const Running& running, double momentum, Value gathered) {
  Graph& graph = gathered.graph();
  const auto update = [momentum, channels = running.mean.count(),
                       means = graph.parameter_of(running.mean).range.first,
                       variances = graph.parameter_of(running.variance).range.first](
                          Stream& stream, const double* slots, Index shards, float* weights) {
    launch(stream,
           UpdateRunning{{slots, shards, channels}, weights + means, weights + variances, momentum},
           channels);
  };
  graph.on_accept({running.mean, gathered, update});
}

Value add_norm(const Norm& norm) {
  Graph& graph = norm.x.graph();
  const Value y = graph.tensor(norm.x.shape());
  const Sweeps sweeps{norm, graph.tensor({3, norm.channels()}), y};
  Values outputs{y, sweeps.factors, sweeps.signs.output()};
  Values inputs = norm.inputs();
  inputs.insert(inputs.end(), {norm.weight, norm.bias});
  if (norm.skip) inputs.push_back(*norm.skip);
  if (!norm.by_batch()) {
    inputs.insert(inputs.end(), {norm.running->mean, norm.running->variance});
    graph.add(WithoutSync{sweeps, std::nullopt}, inputs, outputs);
    return y;
  }

  const Value gathered = graph.all_gather(2 * norm.channels() + 1);
  if (norm.running) follow_batch(*norm.running, norm.running->momentum.value(), gathered);
  if (!graph.syncs_batch_norm()) {
    // Only the running statistics read the all-gather buffer, so it is summed at whatever sync
    // point is next.
    outputs.push_back(gathered);
    graph.add(WithoutSync{sweeps, gathered}, inputs, outputs);
    return y;
  }
  Value unwritten = graph.tensor(norm.x.shape());
  graph.add(TakeMoments{sweeps, gathered, unwritten}, norm.inputs(), {gathered, unwritten});
  if (norm.skip) unwritten = unwritten_sum(unwritten, *norm.skip);
  inputs.insert(inputs.end(), {gathered, unwritten});
  graph.add(ByAllShards{sweeps, gathered, unwritten}, inputs, outputs);
  return y;
}

Value normalise(Norm norm) {
  expect_shapes(norm.weight.count() == norm.channels() && norm.bias.count() == norm.channels(),
                Sweeps::kName, {norm.x, norm.weight});
  if (const std::optional<ReluInput> before = relu_input_of(norm.x)) {
    norm.x = before->x;
    norm.relu_bias = before->bias;
  }
  return add_norm(norm);
}

}  // namespace

Value normalise_by_batch(Value x, Value weight, Value bias, double eps, Then then) {
  return normalise({x, weight, bias, eps, then});
}

Value normalise_by(Value x, Value weight, Value bias, Value mean, Value variance, double eps,
                   Then then) {
  return framewise(
      normalise({x, weight, bias, eps, then, Running{mean, variance}}),
      {x, weight, bias, mean, variance},
      [=](const Values& in) { return normalise_by(in[0], in[1], in[2], in[3], in[4], eps, then); },
      [=](Onnx& o) {
        const Onnx::Name y = o.node("BatchNormalization",
                                    {o.of(x), o.parameter(weight), o.parameter(bias),
                                     o.parameter(mean), o.parameter(variance)},
                                    {{"epsilon", static_cast<float>(eps)}});
        return then == Then::Relu ? o.node("Relu", {y}) : y;
      });
}

Value normalise_and_track(Value x, Value weight, Value bias, Value mean, Value variance,
                          const BatchNormOptions& options, Then then) {
  return normalise({x, weight, bias, options.eps, then, Running{mean, variance, options.momentum}});
}

std::optional<Value> fuse_add_relu_with_batch_norm(Value y, Value skip) {
  const Norm* found = y.graph().producer<ByAllShards>(y);
  if (found == nullptr) found = y.graph().producer<WithoutSync>(y);
  if (found == nullptr || found->then == Then::Relu || found->relu_bias || found->skip) {
    return std::nullopt;
  }
  Norm fused = *found;
  fused.skip = skip;
  return add_norm(fused);
}

}  // namespace tutti::ops
