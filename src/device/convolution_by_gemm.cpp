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

}  // namespace

void Stream::convolve(const Convolution& shape, const float* x, const float* w, float* y) {
  if (!shape.is_plain()) return unfolding::forward(*this, shape, x, w, y);
  for_each_group(shape, [&](const TapGroup& g) {
    gemm({.m = g.windows,
          .n = shape.outputs,
          .k = g.width,
          .a = {x + g.x, g.hop},
          .b = {w + g.w, g.filter_stride, true},
          .c = {y + g.y, shape.outputs},
          .accumulate = g.tap > 0});
  });
}

void Stream::convolve_input_gradient(const Convolution& shape, const float* dy, const float* w,
                                     float* dx) {
  if (!shape.is_plain()) return unfolding::input_gradient(*this, shape, dy, w, dx);
  for_each_group(shape, [&](const TapGroup& g) {
    if (g.tap == 0) {
      // The first group overwrites what it covers; the rest must start from zero.
      const Index covered = g.width == g.hop ? g.windows * g.hop : 0;
      zero(dx + g.x + covered, bytes_of<float>(shape.length * shape.inputs - covered));
    }
    gemm({.m = g.windows,
          .n = g.width,
          .k = shape.outputs,
          .a = {dy + g.y, shape.outputs},
          .b = {w + g.w, g.filter_stride},
          .c = {dx + g.x, g.hop},
          .accumulate = g.tap > 0});
  });
}

void Stream::convolve_weight_gradient(const Convolution& shape, const float* x, const float* dy,
                                      float* dw) {
  if (!shape.is_plain()) return unfolding::weight_gradient(*this, shape, x, dy, dw);
  for_each_group(shape, [&](const TapGroup& g) {
    gemm({.m = shape.outputs,
          .n = g.width,
          .k = g.windows,
          .a = {dy + g.y, shape.outputs, true},
          .b = {x + g.x, g.hop},
          .c = {dw + g.w, g.filter_stride},
          .accumulate = g.example > 0});
  });
}

}  // namespace tutti
