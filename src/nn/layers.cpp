#include "nn/layers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/matmul.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/reduce/reduce.h"
#include "ops/sequence/recurrent_layer.h"
#include "ops/shape/concat.h"
#include "ops/shape/reshape.h"

namespace tutti::nn {
namespace {

double bound_for(Index fan_in) { return 1 / std::sqrt(static_cast<double>(fan_in)); }

Value declare_weight(const Builder& net, Parameter weight, bool weight_norm) {
  if (!weight_norm) return net.parameter(weight);
  Parameter lengths{weight.name + "_g", Shape(weight.shape.size(), 1)};
  lengths.shape.front() = weight.shape.front();
  lengths.starts_as_norms = true;
  weight.name += "_v";
  const Value directions = net.parameter(weight);
  std::vector<Index> within_rows(weight.shape.size() - 1);
  std::iota(within_rows.begin(), within_rows.end(), 1);
  const Value inverse_norms = ops::rsqrt(ops::sum(ops::square(directions), within_rows));
  return directions * (net.parameter(lengths) * inverse_norms);
}

Value recurrent_layers(const Builder& net, Value x, const RecurrentOptions& o, ops::Cell cell) {
  const Index rows = ops::gates_of(cell) * o.hidden;
  const auto run = [&](Index layer, ops::Direction direction) {
    const auto parameter = [&](const char* name, Shape shape) {
      const char* suffix = direction == ops::Direction::Backward ? "_reverse" : "";
      const bool normed = o.weight_norm && shape.size() == 2;
      return declare_weight(
          net,
          {fmt::format("{}_l{}{}", name, layer, suffix), std::move(shape), bound_for(o.hidden)},
          normed);
    };
    const ops::RecurrentWeights weights{parameter("weight_ih", {rows, x.extent(-1)}),
                                        parameter("weight_hh", {rows, o.hidden}),
                                        parameter("bias_ih", {rows}), parameter("bias_hh", {rows})};
    return ops::recurrent_layer(cell, x, weights, direction, o.axis);
  };
  for (Index layer = 0; layer < o.layers; ++layer) {
    const Value onward = run(layer, ops::Direction::Forward);
    x = o.bidirectional ? ops::concat(onward, run(layer, ops::Direction::Backward)) : onward;
  }
  return x;
}

/// [first, height, width, second / groups]. PyTorch takes all but the first axis as the fan-in,
/// even where the convolution is transposed.
Parameter filters(Value x, Index first, Index second, const ConvOptions& o, const char* operation) {
  const ops::Axes axes = ops::axes_of(x, {o.kernel, o.stride, o.padding, o.dilation}, operation);
  ops::expect_groups(o.groups, second, operation);
  Shape shape = ops::shape_like(x, {axes.down.kernel, axes.across.kernel}, second / o.groups);
  shape.front() = first;
  return {.name = "weight", .shape = shape, .layout = FileLayout::ChannelsSecond};
}

/// Declares `weight`, applies it, and adds a bias if there is to be one.
template <class Options, class Apply>
Value affine(const Builder& net, Parameter weight, const Options& options, Apply apply) {
  weight.bound = bound_for(element_count(weight.shape) / weight.shape.front());
  const Value y = apply(declare_weight(net, weight, options.weight_norm));
  return options.bias ? ops::add_bias(y, net.parameter("bias", {y.extent(-1)}, weight.bound)) : y;
}

}  // namespace

Value conv(const Builder& net, Value x, const ConvOptions& options) {
  const ConvOptions& o = options;
  return affine(net, filters(x, o.channels, x.extent(-1), o, "conv"), o, [&](Value weight) {
    return ops::convolve(x, weight, {o.stride, o.padding, o.dilation, o.groups});
  });
}

Value conv_transpose(const Builder& net, Value x, const ConvOptions& options,
                     ops::Sizes output_padding) {
  const ConvOptions& o = options;
  const Parameter declared = filters(x, x.extent(-1), o.channels, o, "conv_transpose");
  return affine(net, declared, o, [&](Value weight) {
    return ops::convolve_transposed(x, weight, {o.stride, o.padding, o.dilation, o.groups},
                                    output_padding);
  });
}

Value linear(const Builder& net, Value x, Index channels, bool bias) {
  return linear(net, x, LinearOptions{channels, bias});
}

Value linear(const Builder& net, Value x, const LinearOptions& options) {
  if (x.axis(options.axis) == 1 && x.has_time())
    throw InputError("a linear layer cannot run along time, whose length may be any");
  const Value turned = ops::move_axis(x, options.axis, -1);
  const Value y = affine(net, {"weight", {options.channels, turned.extent(-1)}}, options,
                         [&](Value weight) { return ops::matmul(turned, weight); });
  return ops::move_axis(y, -1, options.axis);
}

Value parameter_along(const Builder& net, std::string_view name, Value x, std::vector<Index> axes,
                      double initial) {
  for (Index& axis : axes) axis = x.axis(axis);
  if (x.has_time()) std::erase(axes, 1);
  Shape stored;
  Shape spread(x.rank(), 1);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes, axis) > 0) stored.push_back(spread[axis] = x.extent(axis));
  }
  return ops::view(net.parameter(name, stored.empty() ? Shape{1} : stored, 0, initial), spread);
}

Value prelu(const Builder& net, Value x, bool per_channel) {
  return ops::prelu(x, net.parameter("weight", {per_channel ? x.extent(-1) : 1}, 0, 0.25));
}

Value attention(const Builder& net, Value x, const ops::AttentionOptions& options) {
  const Index width = x.extent(-1);
  const Value queries = linear(net / "w_qs", x, width, false);
  const Value keys = linear(net / "w_ks", x, width, false);
  const Value values = linear(net / "w_vs", x, width, false);
  return linear(net / "fc", ops::attend(queries, keys, values, options), width, false);
}

Value lstm(const Builder& net, Value x, const RecurrentOptions& options) {
  return recurrent_layers(net, x, options, ops::Cell::Lstm);
}

Value gru(const Builder& net, Value x, const RecurrentOptions& options) {
  return recurrent_layers(net, x, options, ops::Cell::Gru);
}

}  // namespace tutti::nn
