#include "nn/norms.h"

#include <algorithm>

#include "nn/layers.h"
#include "ops/convolution/convolution.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/norm/layer_norm.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/reshape.h"

namespace tutti::nn {
namespace {

Value standardised(Value x, const std::vector<Index>& axes, double eps) {
  const Value centred = x - ops::mean(x, axes);
  return centred * ops::rsqrt(ops::mean(ops::square(centred), axes) + eps);
}

Value scaled_and_shifted(const Builder& net, Value x, const std::vector<Index>& axes) {
  const Value scaled = x * parameter_along(net, "weight", x, axes, 1);
  return scaled + parameter_along(net, "bias", x, axes, 0);
}

}  // namespace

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

Value layer_norm(const Builder& net, Value x, double eps, std::vector<Index> axes) {
  for (Index& axis : axes) axis = x.axis(axis);
  const Index first = x.rank() - std::ssize(axes);
  std::ranges::sort(axes);
  if (axes.front() != first || (first == 1 && x.has_time()))
    return scaled_and_shifted(net, standardised(x, axes, eps), axes);
  // The last axes lie together in memory, where one kernel does it all.
  const Shape shape = x.shape();
  const Shape tail(shape.begin() + first, shape.end());
  const auto flat = [&](Value each) {
    return tail.size() == 1 ? each : ops::reshape(each, -std::ssize(tail), {-1});
  };
  const Value scaled = ops::layer_norm(flat(x), flat(net.parameter("weight", tail, 0, 1)), eps);
  const Value y = ops::add_bias(scaled, flat(net.parameter("bias", tail, 0)));
  return tail.size() == 1 ? y : ops::reshape(y, -1, tail);
}

Value group_norm(const Builder& net, Value x, const GroupNormOptions& options) {
  const Index channels = x.extent(-1);
  const Index groups = options.groups.value_or(channels);
  ops::expect_groups(groups, channels, "group_norm");
  std::vector<Index> axes = options.axes;
  for (Index& axis : axes) axis = x.axis(axis);
  for (Index axis = 1; options.axes.empty() && axis < x.rank() - 1; ++axis) axes.push_back(axis);
  std::erase(axes, x.rank() - 1);
  if (groups < channels) axes.push_back(-1);
  expect_shapes(!axes.empty(), "a norm of single values", {x});
  constexpr Index kFewExamples = 16;
  if (groups == channels && options.axes.empty() && options.affine && x.extent(0) <= kFewExamples) {
    const Value weight = net.parameter("weight", {channels}, 0, 1);
    return ops::normalise_by_example(x, weight, net.parameter("bias", {channels}, 0), options.eps);
  }
  const Value y =
      groups == 1 || groups == channels
          ? standardised(x, axes, options.eps)
          : ops::reshape(standardised(ops::reshape(x, -1, {groups, -1}), axes, options.eps), -2,
                         {channels});
  return options.affine ? scaled_and_shifted(net, y, {-1}) : y;
}

}  // namespace tutti::nn
