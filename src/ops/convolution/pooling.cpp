#include "ops/convolution/pooling.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "graph/onnx.h"
#include "graph/pass.h"
#include "ops/convolution/blend.h"
#include "ops/convolution/pooling_kernels.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct MaxPool {
  static constexpr const char* kName = "max_pool";
  Value x, y, winners;
  PoolAxis down, across;
  Index channels;

  void forward(Pass& pass) const {
    run_in_lanes<MaxPoolForward>(pass, y.count() / channels, channels, down, across, pass.read(x),
                                 pass.write(y), x.needs_gradient() ? pass.write(winners) : nullptr);
  }

  void backward(Pass& pass) const {
    run_in_lanes<MaxPoolBackward>(pass, x.count() / channels, channels, down, across,
                                  pass.read(winners), pass.gradient(y), pass.input_gradient(x));
  }
};

Axes pool_axes(Value x, const PoolOptions& o, const char* operation) {
  const Axes axes = ops::axes_of(x, {o.kernel, o.stride.value_or(o.kernel), o.padding}, operation);
  expect_room(axes, x, operation);
  for (const Axis& axis : {axes.down, axes.across}) {
    if (std::max(axis.before, axis.after) < axis.kernel) continue;
    throw InputError("{} needs padding that is less than its kernel of {}", operation, axis.kernel);
  }
  return axes;
}

std::vector<BlendWeights> averages(const Axis& axis) {
  std::vector<BlendWeights> runs(axis.windows());
  for (Index window = 0; window < std::ssize(runs); ++window) {
    const Index first = std::max<Index>(axis.position(window, 0), 0);
    const Index end = std::min(axis.position(window, axis.kernel), axis.length);
    runs[window] = {first, std::vector(end - first, 1 / static_cast<float>(axis.kernel))};
  }
  return runs;
}

/// `fill` is what the padding counts as.
Translation::StreamRule pooling_stream(Value x, const Axis& axis, PoolOptions options,
                                       Value (*pool)(Value, const PoolOptions&), float fill) {
  options.padding = without_time(options.padding, x);
  return [=](Streaming& s) {
    Flow flow = s.windows(s.flow(x), axis, fill);
    flow.block = pool(flow.block, options);
    return flow;
  };
}

// In stages, since one long sum would round badly and leave most of a GPU idle.
Value mean_of_pixels(Value x) {
  constexpr Index kLongestSum = 256;
  const Sizes sizes = sizes_of(x, "global_average_pool");
  const std::vector<BlendWeights> one_row{{0, {1}}};
  const Index pixels = sizes.height * sizes.width;
  Index left = pixels;
  while (left > kLongestSum) {
    std::vector<BlendWeights> sums;
    for (Index first = 0; first < left; first += kLongestSum) {
      sums.push_back({first, std::vector(std::min(kLongestSum, left - first), 1.0F)});
    }
    x = blend(x, {1, left}, one_row, sums, {x.extent(0), std::ssize(sums), x.extent(-1)});
    left = std::ssize(sums);
  }
  const BlendWeights mean{0, std::vector(left, 1 / static_cast<float>(pixels))};
  return blend(x, {1, left}, one_row, {mean}, {x.extent(0), x.extent(-1)});
}

}  // namespace

Value max_pool(Value x, const PoolOptions& options) {
  const Axes axes = pool_axes(x, options, MaxPool::kName);
  const Sizes sizes = axes.windows();
  const Value y = x.graph().tensor(shape_like(x, sizes, x.extent(-1)));
  const Value winners = x.graph().tensor(y.shape());
  x.graph().add(
      MaxPool{x, y, winners, {axes.down, sizes.height}, {axes.across, sizes.width}, x.extent(-1)},
      {x}, {y, winners});
  const auto stream =
      pooling_stream(x, axes.time(x), options, max_pool, std::numeric_limits<float>::lowest());
  const auto onnx = [=](Onnx& o) {
    return o.node("MaxPool", {o.of(x)}, window_attributes(x, axes));
  };
  return described(y, {{x}, stream, onnx});
}

Value average_pool(Value x, const PoolOptions& options) {
  const Axes axes = pool_axes(x, options, "average_pool");
  const Value y = blend(x, {axes.down.length, axes.across.length}, averages(axes.down),
                        averages(axes.across), shape_like(x, axes.windows(), x.extent(-1)));
  const auto onnx = [=](Onnx& o) {
    Onnx::Attributes attributes = window_attributes(x, axes);
    attributes["count_include_pad"] = 1;
    return o.node("AveragePool", {o.of(x)}, attributes);
  };
  const auto stream = pooling_stream(x, axes.time(x), options, average_pool, 0);
  return described(y, {{x}, stream, onnx});
}

Value global_average_pool(Value x) {
  return described(mean_of_pixels(x),
                   {{x}, cannot_stream("it averages over the whole signal"), [=](Onnx& o) {
                      return o.node("Flatten", {o.node("GlobalAveragePool", {o.of(x)})});
                    }});
}

}  // namespace tutti::ops
