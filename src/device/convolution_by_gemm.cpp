// Convolution as matrix products. In a plain one, with channels last, `stride` neighbouring taps of
// every window form a matrix in place, so nothing is unfolded.

#include <algorithm>

#include "device/stream.h"
#include "device/unfolding.h"

namespace tutti {
namespace {

/// One group of taps of one example, seen as a matrix [windows, width] with rows `hop` apart.
struct TapGroup {
  Index example;
  Index tap;
  Index windows;
  Index width;
  Index hop;
  Index filter_stride;
  // Offsets of the group in each tensor.
  Index x;
  Index w;
  Index y;
};

template <class F>
void for_each_group(const Convolution& shape, F f) {
  const Index windows = shape.output_length();
  for (Index example = 0; example < shape.batch; ++example) {
    for (Index tap = 0; tap < shape.kernel; tap += shape.stride) {
      f(TapGroup{.example = example,
                 .tap = tap,
                 .windows = windows,
                 .width = std::min(shape.stride, shape.kernel - tap) * shape.inputs,
                 .hop = shape.stride * shape.inputs,
                 .filter_stride = shape.kernel * shape.inputs,
                 .x = (example * shape.length + tap) * shape.inputs,
                 .w = tap * shape.inputs,
                 .y = example * windows * shape.outputs});
    }
  }
}

void output(Stream& stream, const Convolution& shape, const float* x, const float* w, float* y) {
  for_each_group(shape, [&](const TapGroup& g) {
    stream.gemm({.m = g.windows,
                 .n = shape.outputs,
                 .k = g.width,
                 .a = {x + g.x, g.hop},
                 .b = {w + g.w, g.filter_stride, true},
                 .c = {y + g.y, shape.outputs},
                 .accumulate = g.tap > 0});
  });
}

void input_gradient(Stream& stream, const Convolution& shape, const float* dy, const float* w,
                    float* dx, bool accumulate) {
  for_each_group(shape, [&](const TapGroup& g) {
    if (g.tap == 0 && !accumulate) {
      // The first group overwrites what it covers; the rest must start from zero.
      const Index covered = g.width == g.hop ? g.windows * g.hop : 0;
      stream.zero(dx + g.x + covered, bytes_of<float>(shape.length * shape.inputs - covered));
    }
    stream.gemm({.m = g.windows,
                 .n = g.width,
                 .k = shape.outputs,
                 .a = {dy + g.y, shape.outputs},
                 .b = {w + g.w, g.filter_stride},
                 .c = {dx + g.x, g.hop},
                 .accumulate = accumulate || g.tap > 0});
  });
}

void weight_gradient(Stream& stream, const Convolution& shape, const float* x, const float* dy,
                     float* dw) {
  for_each_group(shape, [&](const TapGroup& g) {
    stream.gemm({.m = shape.outputs,
                 .n = g.width,
                 .k = g.windows,
                 .a = {dy + g.y, shape.outputs, true},
                 .b = {x + g.x, g.hop},
                 .c = {dw + g.w, g.filter_stride},
                 .accumulate = g.example > 0});
  });
}

}  // namespace

void Stream::convolve(const ConvolutionPass& pass, const float* a, const float* b, float* result) {
  if (!pass.shape.is_plain()) return convolve_by_unfolding(*this, pass, a, b, result);
  if (pass.product == Product::Output) return output(*this, pass.shape, a, b, result);
  if (pass.product == Product::WeightGradient) {
    return weight_gradient(*this, pass.shape, a, b, result);
  }
  input_gradient(*this, pass.shape, a, b, result, pass.accumulate);
}

Index Stream::fallback_workspace_bytes(const Convolution& shape) const {
  return shape.is_plain() ? 0 : unfolded_bytes(*this, shape);
}

}  // namespace tutti
