#include "nn/layers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "graph/translation.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/matmul.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/reduce/reduce.h"
#include "ops/sequence/recurrent_layer.h"
#include "ops/shape/concat.h"
#include "ops/shape/crop.h"
#include "ops/shape/reshape.h"

namespace tutti::nn {
namespace {

double bound_for(Index fan_in) { return 1 / std::sqrt(static_cast<double>(fan_in)); }

Value normalised_weight(const Builder& net, Parameter weight) {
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

Value declare_weight(const Builder& net, const Parameter& weight, bool weight_norm) {
  if (!weight_norm) return net.parameter(weight);
  return net.once(weight.name, [&] { return normalised_weight(net, weight); });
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

Value add_optional_bias(const Builder& net, Value y, bool wanted, Index fan_in) {
  return wanted ? ops::add_bias(y, net.parameter("bias", {y.extent(-1)}, bound_for(fan_in))) : y;
}

ConvOptions within_frames(ConvOptions o) {
  o.kernel.height = o.stride.height = o.dilation.height = 1;
  o.padding.before.height = o.padding.after.height = 0;
  return o;
}

/// Gives `apply` a weight [first, height, width, second / groups]. PyTorch takes all but the first
/// axis as the fan-in, even where the convolution is transposed.
template <class Apply>
Value with_filters(const Builder& net, Value x, Index first, Index second,
                   const ConvOptions& options, const char* operation, Apply apply) {
  const ConvOptions o = options.per_frame ? within_frames(options) : options;
  const ops::Axes axes = ops::axes_of(x, {o.kernel, o.stride, o.padding, o.dilation}, operation);
  ops::expect_groups(o.groups, second, operation);
  Shape shape = ops::shape_like(x, {axes.down.kernel, axes.across.kernel}, second / o.groups);
  shape.front() = first;
  const Index fan_in = element_count(shape) / first;
  Value weight =
      declare_weight(net,
                     {.name = "weight",
                      .shape = o.per_frame ? Shape{first, axes.across.kernel, shape.back()} : shape,
                      .bound = bound_for(fan_in),
                      .layout = FileLayout::ChannelsSecond},
                     o.weight_norm);
  if (o.per_frame) weight = ops::view(weight, shape);
  if (o.unit_norm) {
    const Value squares = ops::sum(ops::square(ops::view(weight, {1, -1})), {1});
    weight = weight * (net.parameter("scale", {1}, 0, 1) * ops::rsqrt(squares));
  }
  return add_optional_bias(net, apply(weight, {o.stride, o.padding, o.dilation, o.groups}), o.bias,
                           fan_in);
}

}  // namespace

Value conv(const Builder& net, Value x, const ConvOptions& options) {
  return with_filters(
      net, x, options.channels, x.extent(-1), options, "conv",
      [&](Value weight, const ops::ConvolveOptions& how) { return ops::convolve(x, weight, how); });
}

Value conv_transpose(const Builder& net, Value x, const ConvOptions& options,
                     ops::Sizes output_padding) {
  return with_filters(net, x, x.extent(-1), options.channels, options, "conv_transpose",
                      [&](Value weight, const ops::ConvolveOptions& how) {
                        return ops::convolve_transposed(x, weight, how, output_padding);
                      });
}

Value linear_weight(const Builder& net, Index outputs, Index inputs, bool weight_norm) {
  return declare_weight(net, {"weight", {outputs, inputs}, bound_for(inputs)}, weight_norm);
}

Value linear(const Builder& net, Value x, Index channels, bool bias) {
  return linear(net, x, LinearOptions{channels, bias});
}

Value linear(const Builder& net, Value x, const LinearOptions& options) {
  if (x.axis(options.axis) == 1 && x.has_time())
    throw InputError("a linear layer cannot run along time, whose length may be any");
  const Value turned = ops::move_axis(x, options.axis, -1);
  const Value weight = linear_weight(net, options.channels, turned.extent(-1), options.weight_norm);
  const Value y =
      add_optional_bias(net, ops::matmul(turned, weight), options.bias, turned.extent(-1));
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

Value multihead_attention(const Builder& net, Value x, const ops::AttentionOptions& options) {
  const Index width = x.extent(-1);
  // The bound is Xavier's.
  const Value weight =
      net.parameter("in_proj_weight", {3 * width, width}, std::sqrt(1.5) * bound_for(width));
  const Value bias = net.parameter("in_proj_bias", {3 * width}, 0);
  const auto project = [&](Index part) {
    const Range rows{part * width, width};
    const Value product = ops::matmul(x, ops::slice(weight, 0, rows));
    return ops::add_bias(product, ops::slice(bias, 0, rows));
  };
  const Values parts{project(0), project(1), project(2)};
  const Value y =
      linear(net / "out_proj", ops::attend(parts[0], parts[1], parts[2], options), width, false);
  return ops::add_bias(y, (net / "out_proj").parameter("bias", {width}, 0));
}

Value lstm(const Builder& net, Value x, const RecurrentOptions& options) {
  return recurrent_layers(net, x, options, ops::Cell::Lstm);
}

Value gru(const Builder& net, Value x, const RecurrentOptions& options) {
  return recurrent_layers(net, x, options, ops::Cell::Gru);
}

}  // namespace tutti::nn
