#include "nn/layers.h"

#include <fmt/format.h>

#include <cmath>

#include "ops/convolution/convolution.h"
#include "ops/convolution/matmul.h"
#include "ops/elementwise/activation.h"
#include "ops/norm/layer_norm.h"
#include "ops/sequence/attention.h"
#include "ops/sequence/recurrent_layer.h"
#include "ops/shape/concat.h"

namespace tutti::nn {
namespace {

double bound_for(Index fan_in) { return 1 / std::sqrt(static_cast<double>(fan_in)); }

Value recurrent_layers(const Builder& net, Value x, const RecurrentOptions& o, ops::Cell cell) {
  const Index rows = ops::gates_of(cell) * o.hidden;
  const auto run = [&](Index layer, ops::Direction direction) {
    const auto parameter = [&](const char* name, Shape shape) {
      const char* suffix = direction == ops::Direction::Backward ? "_reverse" : "";
      return net.parameter(fmt::format("{}_l{}{}", name, layer, suffix), std::move(shape),
                           bound_for(o.hidden));
    };
    const ops::RecurrentWeights weights{parameter("weight_ih", {rows, x.extent(-1)}),
                                        parameter("weight_hh", {rows, o.hidden}),
                                        parameter("bias_ih", {rows}), parameter("bias_hh", {rows})};
    return ops::recurrent_layer(cell, x, weights, direction);
  };
  for (Index layer = 0; layer < o.layers; ++layer) {
    const Value onward = run(layer, ops::Direction::Forward);
    x = o.bidirectional ? ops::concat(onward, run(layer, ops::Direction::Backward)) : onward;
  }
  return x;
}

/// [first, height, width, second / groups]. PyTorch takes all but the first axis as the fan-in,
/// even where the convolution is transposed.
Shape filter_shape(Value x, Index first, Index second, const ConvOptions& o,
                   const char* operation) {
  const ops::Axes axes = ops::axes_of(x, {o.kernel, o.stride, o.padding, o.dilation}, operation);
  ops::expect_groups(o.groups, second, operation);
  Shape shape = ops::shape_like(x, {axes.down.kernel, axes.across.kernel}, second / o.groups);
  shape.front() = first;
  return shape;
}

/// Declares a weight of `shape`, applies it, and adds a bias if there is to be one.
template <class Apply>
Value affine(const Builder& net, const Shape& shape, bool bias, Apply apply) {
  const double bound = bound_for(element_count(shape) / shape.front());
  const Value y = apply(net.parameter("weight", shape, bound));
  return bias ? ops::add_bias(y, net.parameter("bias", {y.extent(-1)}, bound)) : y;
}

}  // namespace

Value conv(const Builder& net, Value x, const ConvOptions& options) {
  const ConvOptions& o = options;
  return affine(net, filter_shape(x, o.channels, x.extent(-1), o, "conv"), o.bias,
                [&](Value weight) {
                  return ops::convolve(x, weight, {o.stride, o.padding, o.dilation, o.groups});
                });
}

Value conv_transpose(const Builder& net, Value x, const ConvOptions& options,
                     ops::Sizes output_padding) {
  const ConvOptions& o = options;
  const Shape shape = filter_shape(x, x.extent(-1), o.channels, o, "conv_transpose");
  return affine(net, shape, o.bias, [&](Value weight) {
    return ops::convolve_transposed(x, weight, {o.stride, o.padding, o.dilation, o.groups},
                                    output_padding);
  });
}

Value linear(const Builder& net, Value x, Index channels, bool bias) {
  return affine(net, {channels, x.extent(-1)}, bias,
                [&](Value weight) { return ops::matmul(x, weight); });
}

Value batch_norm(const Builder& net, Value x, const ops::BatchNormOptions& options,
                 ops::Then then) {
  const Index channels = x.extent(-1);
  const Value weight = net.parameter("weight", {channels}, 0, 1);
  const Value bias = net.parameter("bias", {channels}, 0);
  const Value mean = net.statistic("running_mean", {channels}, 0);
  const Value variance = net.statistic("running_var", {channels}, 1);
  if (!x.graph().is_training() || x.graph().parameter_of(mean).frozen) {
    return ops::normalise_by(x, weight, bias, mean, variance, options.eps, then);
  }
  return ops::normalise_and_track(x, weight, bias, mean, variance, options, then);
}

Value layer_norm(const Builder& net, Value x, double eps) {
  const Value y = ops::layer_norm(x, net.parameter("weight", {x.extent(-1)}, 0, 1), eps);
  return ops::add_bias(y, net.parameter("bias", {x.extent(-1)}, 0));
}

Value causal_attention(const Builder& net, Value x, Index heads) {
  const Index width = x.extent(-1);
  const Value queries = linear(net / "w_qs", x, width, false);
  const Value keys = linear(net / "w_ks", x, width, false);
  const Value values = linear(net / "w_vs", x, width, false);
  return linear(net / "fc", ops::attend_causally(queries, keys, values, heads), width, false);
}

Value lstm(const Builder& net, Value x, const RecurrentOptions& options) {
  return recurrent_layers(net, x, options, ops::Cell::Lstm);
}

Value gru(const Builder& net, Value x, const RecurrentOptions& options) {
  return recurrent_layers(net, x, options, ops::Cell::Gru);
}

}  // namespace tutti::nn
