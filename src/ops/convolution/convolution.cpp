#include "ops/convolution/convolution.h"

#include <algorithm>

#include "core/error.h"
#include "graph/onnx.h"
#include "ops/convolution/matmul.h"
#include "ops/convolution/one_channel.h"
#include "ops/elementwise/activation_kernels.h"
#include "ops/reduce/column_sums.h"
#include "ops/shape/reshape.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct Convolve {
  static constexpr const char* kName = "convolve";
  Value x, weight, y;
  Convolution shape;

  void forward(Pass& pass) const {
    run_convolution(pass, {shape}, pass.read(x), pass.read(weight), pass.write(y));
  }

  void backward(Pass& pass) const {
    if (pass.needs_gradient(weight)) {
      run_convolution(pass, {shape, Product::WeightGradient}, pass.read(x), pass.gradient(y),
                      pass.input_gradient(weight));
    }
    if (!pass.needs_gradient(x)) return;
    // The CPU's faster methods cannot add to what is there.
    const auto [dx, accumulate] = pass.traits().gpu_kernels
                                      ? pass.input_gradient_sum(x)
                                      : Pass::GradientSum{pass.input_gradient(x), false};
    run_convolution(pass, {shape, Product::InputGradient, accumulate}, pass.gradient(y),
                    pass.read(weight), dx);
  }
};

// A model's first layer with its bias and ReLU, which the direct kernels take in.
struct ConvolveRelu : Convolve {
  static constexpr const char* kName = "convolve_relu";
  Value bias;

  void forward(Pass& pass) const {
    float* out = pass.write(y);
    if (runs_directly(pass, shape)) {
      return convolve_and_rectify(pass, shape, pass.read(x), pass.read(weight), pass.read(bias),
                                  out);
    }
    Convolve::forward(pass);
    pass.run(ReluForward<KeepNothing>{{out, pass.read(bias), shape.outputs}, out},
             {shape.output_pixels(), shape.outputs});
  }

  void backward(Pass& pass) const {
    const float* dy = pass.gradient(y);
    float* dw = pass.input_gradient(weight);
    float* d_bias = pass.input_gradient(bias);
    if (runs_directly(pass, shape)) {
      return rectified_gradients(pass, shape, pass.read(x), pass.read(y), dy, dw, d_bias);
    }
    float* passed = pass.scratch(y.count());
    sum_columns(pass,
                ReluBackward<AsItIs>{{pass.read(y), shape.outputs}, dy, passed, shape.outputs},
                shape.output_pixels(), shape.outputs, d_bias);
    pass.stream().convolve({shape, Product::WeightGradient}, pass.read(x), passed, dw);
  }
};

// Its weight picks the neighbours.
struct Unfold : Convolve {
  static constexpr const char* kName = "unfold";
};

// The adjoint of the convolution `shape`, which leads from y back to x.
struct ConvolveTransposed {
  static constexpr const char* kName = "convolve_transposed";
  Value x, weight, y;
  Convolution shape;

  void forward(Pass& pass) const {
    run_convolution(pass, {shape, Product::InputGradient}, pass.read(x), pass.read(weight),
                    pass.write(y));
  }

  void backward(Pass& pass) const { transposed_backward(pass, shape, x, weight, y); }
};

Axes axes_of(Value x, Value weight, const ConvolveOptions& o, const char* operation) {
  expect_shapes(x.shape().size() == weight.shape().size(), operation, {x, weight});
  expect_groups(o.groups, weight.extent(0), operation);
  return ops::axes_of(x, {sizes_of(weight, operation), o.stride, o.padding, o.dilation}, operation);
}

bool is_pointwise(const Axis& axis) { return axis == Axis{.length = axis.length}; }

/// The axis whose windows number what `axis` has values.
Axis spread(Axis axis, Index output_padding) {
  if (output_padding < 0 || output_padding >= std::max(axis.stride, axis.dilation)) {
    throw InputError("{} needs output padding that is less than its stride or dilation, not {}",
                     ConvolveTransposed::kName, output_padding);
  }
  axis.length =
      (axis.length - 1) * axis.stride + axis.span() - axis.before - axis.after + output_padding;
  // Whole strides of output padding must not make room for more windows.
  axis.after -= output_padding / axis.stride * axis.stride;
  return axis;
}

Onnx::Attributes convolution_attributes(Value x, const Axes& axes, Index groups) {
  Onnx::Attributes attributes = window_attributes(x, axes);
  attributes["dilations"] = per_axis(x, axes, &Axis::dilation);
  attributes["group"] = groups;
  return attributes;
}

Onnx::Name write_transposed(Onnx& o, Value x, Value weight, const Axes& axes, Index groups,
                            Shape output_padding) {
  // ONNX Runtime refuses whole strides of output padding, so those become zeros behind the input.
  const Shape strides = per_axis(x, axes, &Axis::stride);
  const Shape none(2 * x.shape().size());
  Shape pads = none;
  for (std::size_t i = 0; i < strides.size(); ++i) {
    pads[pads.size() - strides.size() + i] = output_padding[i] / strides[i];
    output_padding[i] %= strides[i];
  }
  const Onnx::Name input = pads == none ? o.of(x) : o.node("Pad", {o.of(x), o.integers(pads)});
  Onnx::Attributes attributes = convolution_attributes(x, axes, groups);
  attributes["output_padding"] = std::move(output_padding);
  return o.node("ConvTranspose", {input, o.parameter(weight)}, attributes);
}

// The frames that earlier blocks still reach are worked out again, and the padding becomes a delay.
Flow stream_transposed(Streaming& s, const Flow& x, Value weight, const Axis& axis,
                       ConvolveOptions options, Sizes extra) {
  const bool image = x.block.rank() == 4;
  const Index output_padding = image ? extra.height : extra.width;
  options.padding = without_time(options.padding, x.block);
  const Index history = (axis.span() - 1) / axis.stride;
  const Index gap = std::max<Index>(axis.stride - axis.span(), 0);
  const Index beyond = axis.span() - axis.stride - axis.after + output_padding;
  // Without a stride, the frames of the history can be padding, and need not be worked out.
  const Index skipped = axis.stride == 1 ? history : 0;
  (image ? options.padding.before.height : options.padding.before.width) = skipped;
  (image ? options.padding.after.height : options.padding.after.width) = skipped;
  const bool alone = history == 0 && beyond <= 0;
  const Value spread_out = convolve_transposed(alone ? x.block : s.with_history(x, history), weight,
                                               options, {gap, image ? extra.width : gap});
  const Flow y{
      trim(spread_out, history * axis.stride - skipped, axis.span() + gap - axis.stride - skipped),
      x.delay * axis.stride + axis.before, x.length * axis.stride + (beyond - axis.before)};
  // Frames that would be cut if the input ended here must wait.
  return s.delayed(y, std::max<Index>(-beyond, 0));
}

}  // namespace

void expect_groups(Index groups, Index channels, const char* operation) {
  if (groups >= 1 && channels % groups == 0) return;
  throw InputError("{} cannot split {} channels into {} groups", operation, channels, groups);
}

Value convolve(Value x, Value weight, const ConvolveOptions& options) {
  const Axes axes = axes_of(x, weight, options, Convolve::kName);
  expect_shapes(x.extent(-1) == weight.extent(-1) * options.groups, Convolve::kName, {x, weight});
  expect_room(axes, x, Convolve::kName);
  if (is_pointwise(axes.down) && is_pointwise(axes.across) && options.groups == 1) {
    return matmul(x, weight);
  }
  const Convolution shape = convolution_along(x.extent(0), axes.down, axes.across, x.extent(-1),
                                              weight.extent(0), options.groups);
  const Value y = x.graph().tensor(shape_like(x, axes.windows(), shape.outputs));
  x.graph().add(Convolve{x, weight, y, shape}, {x, weight}, {y});
  const auto stream = [=](Streaming& s) {
    Flow flow = s.windows(s.flow(x), axes.time(x));
    flow.block = convolve(
        flow.block, s.parameter(weight),
        {options.stride, without_time(options.padding, x), options.dilation, options.groups});
    return flow;
  };
  const auto onnx = [=](Onnx& o) {
    return o.node("Conv", {o.of(x), o.parameter(weight)},
                  convolution_attributes(x, axes, options.groups));
  };
  return described(y, {{x}, stream, onnx});
}

std::optional<Value> fuse_relu_with_convolution(Value y, Value bias) {
  Graph& graph = y.graph();
  const auto* first = graph.producer<Convolve>(y);
  if (first == nullptr || first->shape.inputs > 1 || first->x.needs_gradient()) return std::nullopt;
  ConvolveRelu fused{*first, bias};
  fused.y = graph.tensor(y.shape());
  graph.add(fused, {fused.x, fused.weight, bias}, {fused.y});
  return fused.y;
}

Value convolve_transposed(Value x, Value weight, const ConvolveOptions& options,
                          Sizes output_padding) {
  const Axes axes = axes_of(x, weight, options, ConvolveTransposed::kName);
  const Axis down = spread(axes.down, x.shape().size() == 4 ? output_padding.height : 0);
  const Axis across = spread(axes.across, output_padding.width);
  expect_shapes(x.extent(-1) == weight.extent(0) && down.length > 0 && across.length > 0,
                ConvolveTransposed::kName, {x, weight});
  if (is_pointwise(down) && is_pointwise(across) && options.groups == 1)
    return matmul(x, permute(view(weight, {x.extent(-1), -1}), {1, 0}));
  const Convolution shape = convolution_along(
      x.extent(0), down, across, weight.extent(-1) * options.groups, x.extent(-1), options.groups);
  const Value y = x.graph().tensor(shape_like(x, {down.length, across.length}, shape.inputs));
  x.graph().add(ConvolveTransposed{x, weight, y, shape}, {x, weight}, {y});
  const auto stream = [=](Streaming& s) {
    return stream_transposed(s, s.flow(x), s.parameter(weight), axes.time(x), options,
                             output_padding);
  };
  const auto onnx = [=](Onnx& o) {
    const Axes extra{{output_padding.height}, {output_padding.width}};
    return write_transposed(o, x, weight, axes, options.groups, per_axis(x, extra, &Axis::length));
  };
  return described(y, {{x}, stream, onnx});
}

Value unfold(Value x, Index size) {
  expect_shapes(x.rank() == 4 && size > 1 && size % 2 == 1, Unfold::kName, {x});
  Graph& graph = x.graph();
  const Index channels = x.extent(-1);
  std::vector<float> picks(size * channels * size * channels);
  for (Index o = 0; o < size * channels; ++o)
    picks[(o * size + o % size) * channels + o / size] = 1;
  const Value weight = graph.constant(std::move(picks), {size * channels, 1, size, channels});
  const Value plain = convolve(x, weight, {.padding = same_padding({1, size})});
  Unfold marked{*graph.producer<Convolve>(plain)};
  marked.y = graph.tensor(plain.shape());
  graph.add(marked, {x, weight}, {marked.y});
  return framewise(
      marked.y, {x}, [=](const Values& in) { return unfold(in[0], size); },
      [=](Onnx& o) { return translation_of(plain).onnx(o); });
}

std::optional<Value> fuse_matmul_with_unfold(Value y, Value weight) {
  const auto* unfolded = y.graph().producer<Unfold>(y);
  if (unfolded == nullptr) return std::nullopt;
  const Value x = unfolded->x;
  const Index size = unfolded->weight.extent(2);
  const Value taps = permute(view(weight, {-1, 1, x.extent(-1), size}), {0, 1, 3, 2});
  return convolve(x, taps, {.padding = same_padding({1, size})});
}

}  // namespace tutti::ops
