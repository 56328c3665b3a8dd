#include "ops/norm/batch_norm.h"

#include "graph/onnx.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"
#include "ops/norm/norm_sweeps.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Sweeps : NormSweeps {
  static constexpr const char* kName = "batch_norm";
};

// Over all shards, it is two operations with a sync point between. `unwritten` stands for the
// normalised values, and brings their gradient back to the first. That one's backward pass comes
// after the sync point, so it gives all of x's gradient in one sweep.
struct TakeMoments : Sweeps {
  Value gathered, unwritten;

  void forward(Pass& pass) const { take_moments(pass, pass.own_slot(gathered), false); }

  void backward(Pass& pass) const {
    float* corrections = pass.scratch(2 * channels());
    pass.run(BatchCorrections{{pass.read<double>(gathered), pass.shards(), channels()},
                              {pass.gradient<double>(gathered), pass.shards(), channels()},
                              {pass.read(factors), corrections, channels()}},
             channels());
    const float* dy = pass.gradient(unwritten);
    input_gradient(pass, dy, corrections, pass.input_gradient(x));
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

struct RunningFactors : Sweeps {
  void forward(Pass& pass) const {
    const auto& [mean, variance, momentum] = running.value();
    pass.run(FactorsOfRunning{pass.read(mean), pass.read(variance), writer(pass)}, channels());
  }
  void backward(Pass& /*pass*/) const {}
};

/// By this shard's statistics, which go into `gathered`, or else by the running ones.
struct WithoutSync : RunningFactors {
  std::optional<Value> gathered;
  /// Another node gives the factors, so that a stream works them out only once.
  bool has_factors = false;

  void forward(Pass& pass) const {
    if (gathered) {
      take_moments(pass, pass.own_slot(*gathered), true);
    } else if (!has_factors) {
      RunningFactors::forward(pass);
    }
    apply(pass);
  }

  void backward(Pass& pass) const {
    float* corrections = pass.scratch(2 * channels());
    float* d_sum = skip ? pass.input_gradient(*skip) : nullptr;
    if (gathered || skip || offset || slopes || pass.needs_gradient(weight) ||
        pass.needs_gradient(bias)) {
      parameter_gradients(pass, d_sum, nullptr, gathered ? corrections : nullptr);
    }
    if (!passes_gradient()) return;
    if (!gathered) pass.zeroed(corrections, 2 * channels());
    const float* dy = skip ? d_sum : pass.gradient(y);
    input_gradient(pass, dy, corrections, pass.input_gradient(x));
  }
};

struct ByExample : NormSweeps {
  static constexpr const char* kName = "instance_norm";

  void forward(Pass& pass) const {
    auto* slot = pass.scratch<double>(2 * channels() + 1);
    for (NormSweeps one = *this; one.part < parts; ++one.part) {
      one.take_moments(pass, slot, true);
      one.apply(pass);
    }
  }

  void backward(Pass& pass) const {
    float* corrections = pass.scratch(2 * channels());
    float* dx = pass.input_gradient(x);
    for (NormSweeps one = *this; one.part < parts; ++one.part) {
      one.parameter_gradients(pass, nullptr, nullptr, corrections);
      one.input_gradient(pass, pass.gradient(y), corrections, dx);
    }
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

Values parameters_of(const Norm& norm) {
  Values all{norm.weight, norm.bias};
  for (const std::optional<Value>& each : {norm.relu_bias, norm.offset, norm.slopes}) {
    if (each) all.push_back(*each);
  }
  if (!norm.by_batch()) all.insert(all.end(), {norm.running->mean, norm.running->variance});
  return all;
}

Value add_instance_norm(const Norm& norm) {
  const ByExample op{{norm, norm.x.graph().tensor(norm.x.shape())}};
  Values inputs = parameters_of(norm);
  inputs.push_back(norm.x);
  norm.x.graph().add(op, inputs, {op.y, op.factors});
  return op.y;
}

Value add_norm(const Norm& norm) {
  Graph& graph = norm.x.graph();
  const Value y = graph.tensor(norm.x.shape());
  const Sweeps sweeps{{norm, y}};
  Values outputs{y, sweeps.signs.output()};
  Values inputs = parameters_of(norm);
  const bool apart = !norm.by_batch() && graph.is_translatable();
  if (apart) graph.add(RunningFactors{sweeps}, inputs, {sweeps.factors});
  (apart ? inputs : outputs).push_back(sweeps.factors);
  inputs.push_back(norm.x);
  if (norm.skip) inputs.push_back(*norm.skip);
  if (!norm.by_batch()) {
    graph.add(WithoutSync{{sweeps}, std::nullopt, apart}, inputs, outputs);
    return y;
  }

  const Value gathered = graph.all_gather(2 * norm.channels() + 1);
  if (norm.running) follow_batch(*norm.running, norm.running->momentum.value(), gathered);
  if (!graph.syncs_batch_norm()) {
    // Only the running statistics read the all-gather buffer, so it is summed at whatever sync
    // point is next.
    outputs.push_back(gathered);
    graph.add(WithoutSync{{sweeps}, gathered}, inputs, outputs);
    return y;
  }
  Value unwritten = graph.tensor(norm.x.shape());
  graph.add(TakeMoments{sweeps, gathered, unwritten}, norm.inputs(), {gathered, unwritten});
  if (norm.skip) unwritten = unwritten_sum(unwritten, *norm.skip);
  inputs.insert(inputs.end(), {gathered, unwritten});
  graph.add(ByAllShards{sweeps, gathered, unwritten}, inputs, outputs);
  return y;
}

Norm with_input_fused(Norm norm) {
  expect_shapes(norm.weight.count() == norm.channels() && norm.bias.count() == norm.channels(),
                Sweeps::kName, {norm.x, norm.weight});
  if (const std::optional<BiasedInput> rectified = relu_input_of(norm.x)) {
    norm.x = rectified->x;
    norm.relu_bias = rectified->bias;
  } else if (const std::optional<BiasedInput> shifted = bias_input_of(norm.x)) {
    norm.x = shifted->x;
    norm.offset = shifted->bias;
  }
  return norm;
}

Value normalise(const Norm& norm) { return add_norm(with_input_fused(norm)); }

/// The norm that gave `y` again, with a `change` to what follows it.
template <class Change>
std::optional<Value> norm_with(Value y, bool or_by_example, Change change) {
  const Norm* by_example = or_by_example ? y.graph().producer<ByExample>(y) : nullptr;
  const Norm* found = y.graph().producer<ByAllShards>(y);
  if (found == nullptr) found = y.graph().producer<WithoutSync>(y);
  if (found == nullptr) found = by_example;
  if (found == nullptr || found->then != Then::Nothing || found->relu_bias || found->skip ||
      found->slopes)
    return std::nullopt;
  Norm fused = *found;
  change(fused);
  return by_example != nullptr ? add_instance_norm(fused) : add_norm(fused);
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
        if (then == Then::Silu) return o.node("Mul", {y, o.node("Sigmoid", {y})});
        return then == Then::Relu ? o.node("Relu", {y}) : y;
      });
}

Value normalise_and_track(Value x, Value weight, Value bias, Value mean, Value variance,
                          const BatchNormOptions& options, Then then) {
  return normalise({x, weight, bias, options.eps, then, Running{mean, variance, options.momentum}});
}

Value normalise_by_example(Value x, Value weight, Value bias, double eps) {
  const Value y =
      add_instance_norm(with_input_fused({x, weight, bias, eps, Then::Nothing, {}, x.extent(0)}));
  const auto onnx = [=](Onnx& o) {
    return o.node("InstanceNormalization", {o.of(x), o.parameter(weight), o.parameter(bias)},
                  {{"epsilon", static_cast<float>(eps)}});
  };
  return described(
      y, {{x, weight, bias}, cannot_stream("it sums or normalises over all of time"), onnx});
}

std::optional<Value> fuse_silu_with_norm(Value y) {
  return norm_with(y, true, [](Norm& norm) { norm.then = Then::Silu; });
}

std::optional<Value> fuse_prelu_with_norm(Value y, Value slopes) {
  if (slopes.rank() > y.rank() || slopes.count() != slopes.extent(-1) ||
      (slopes.count() != 1 && slopes.count() != y.extent(-1)))
    return std::nullopt;
  return norm_with(y, true, [=](Norm& norm) { norm.slopes = slopes; });
}

std::optional<Value> fuse_add_relu_with_batch_norm(Value y, Value skip) {
  return norm_with(y, false, [=](Norm& norm) { norm.skip = skip; });
}

}  // namespace tutti::ops
