#include "ops/convolution/one_channel.h"

#include "ops/convolution/depthwise.h"
#include "ops/convolution/one_channel_kernels.h"
#include "ops/reduce/column_sums.h"
#include "ops/shape/flatten_kernels.h"

namespace tutti::ops {
namespace {

// Past these, there is enough to multiply.
constexpr Index kMostTaps = 64;
constexpr Index kMostChannels = 256;

ShortAxis shortened(const Axis& axis) {
  const auto low = [](Index value) { return static_cast<int>(value); };
  return {low(axis.length),    low(axis.kernel),     low(axis.stride),     low(axis.before),
          low(axis.windows()), Divisor(axis.length), Divisor(axis.stride), Divisor(axis.windows())};
}

OneChannel shortened(const Convolution& shape) {
  return {shortened(shape.height), shortened(shape.width()), static_cast<int>(shape.outputs)};
}

const float* taps_first(Pass& pass, const Convolution& shape, const float* w) {
  const Extent extent(shape.filter_size(), shape.outputs);
  float* taps = pass.scratch(extent.count());
  pass.run(TransposeExamples{w, taps, extent.rows, extent.columns}, extent);
  return taps;
}

template <class V>
void gather(Pass& pass, const ConvolutionPass& work, const float* y, const float* w, float* x) {
  pass.run(GatherChannels<V>{shortened(work.shape), y, taps_first(pass, work.shape, w), x,
                             work.accumulate},
           work.shape.input_pixels());
}

}  // namespace

bool runs_directly(const Pass& pass, const Convolution& shape) {
  const auto fits = [](const Axis& axis) {
    return axis.dilation == 1 && axis.before + axis.length + axis.stride < CellProbe::kMostWide;
  };
  return pass.traits().gpu_kernels && shape.inputs == 1 && shape.outputs <= kMostChannels &&
         shape.filter_size() <= kMostTaps && fits(shape.height) && fits(shape.width()) &&
         std::ranges::max(ConvolutionPass{shape}.sizes()) < CellProbe::kMostWide;
}

void run_convolution(Pass& pass, const ConvolutionPass& work, const float* a, const float* b,
                     float* result) {
  const Convolution& shape = work.shape;
  if (runs_depthwise(pass, shape)) return run_depthwise(pass, work, a, b, result);
  if (!runs_directly(pass, shape)) return pass.stream().convolve(work, a, b, result);
  if (work.product == Product::Output) {
    convolve_and_rectify(pass, shape, a, b, nullptr, result);
  } else if (work.product == Product::WeightGradient) {
    rectified_gradients(pass, shape, a, nullptr, b, result, nullptr);
  } else {
    (shape.outputs % 4 == 0 ? gather<Float4> : gather<float>)(pass, work, a, b, result);
  }
}

void transposed_backward(Pass& pass, const Convolution& shape, Value x, Value weight, Value y) {
  if (pass.needs_gradient(weight)) {
    run_convolution(pass, {shape, Product::WeightGradient}, pass.gradient(y), pass.read(x),
                    pass.input_gradient(weight));
  }
  if (pass.needs_gradient(x)) {
    run_convolution(pass, {shape}, pass.gradient(y), pass.read(weight), pass.input_gradient(x));
  }
}

void convolve_and_rectify(Pass& pass, const Convolution& shape, const float* x, const float* w,
                          const float* bias, float* y) {
  pass.run(SpreadOverChannels{shortened(shape), x, taps_first(pass, shape, w), bias, y},
           {shape.output_pixels(), shape.outputs});
}

void rectified_gradients(Pass& pass, const Convolution& shape, const float* x, const float* y,
                         const float* dy, float* dw, float* d_bias) {
  const Index per_row = ceil_div(shape.kernel, TapRuns::kTaps);
  const TapRuns runs{Divisor(shape.outputs), static_cast<int>(per_row), Divisor(per_row)};
  sum_columns(pass, SumTaps{shortened(shape), runs, x, y, dy}, shape.output_pixels(),
              shape.height.kernel * per_row * shape.outputs,
              StoreTaps{shortened(shape), runs, dw, d_bias});
}

}  // namespace tutti::ops
