#include "device/unfolding.h"

#include <algorithm>

#include "device/launch.h"
#include "device/unfolding_kernels.h"

namespace tutti {
namespace {

/// Some windows of one group.
struct Tile {
  Range windows;
  Index outputs;
  float* matrix;
  // Offsets of the group in each tensor; in y, of its first window.
  Index x;
  Index w;
  Index y;
};

Index tile_count(const Stream& stream, const Convolution& shape) {
  // With fewer rows, a product spends its time on reading the weights.
  constexpr Index kLeastWindows = 256;
  const Index fitting = stream.unfolding_bytes() / bytes_of<float>(shape.filter_size());
  return ceil_div(shape.output_pixels(), std::max(fitting, kLeastWindows));
}

template <class F>
void for_each_tile(Stream& stream, const Convolution& shape, F f) {
  const Range all{0, shape.output_pixels()};
  const Index tiles = tile_count(stream, shape);
  auto* matrix = static_cast<float*>(stream.workspace(unfolded_bytes(stream, shape)));
  const Index outputs = shape.outputs / shape.groups;
  for (Index tile = 0; tile < tiles; ++tile) {
    const Range windows = all.piece(tile, tiles);
    for (Index group = 0; group < shape.groups; ++group) {
      f(Tile{.windows = windows,
             .outputs = outputs,
             .matrix = matrix,
             .x = group * shape.inputs / shape.groups,
             .w = group * outputs * shape.filter_size(),
             .y = windows.first * shape.outputs + group * outputs});
    }
  }
}

/// Calls f(runs, their extent), with up to `taps` in a run.
template <class F>
void for_each_run(const Convolution& shape, Range windows, Index taps, F f) {
  if (shape.groups > 1 || shape.dilation > 1) taps = 1;
  const Index channels = shape.inputs / shape.groups;
  for (Index row = 0; row < shape.height.kernel; ++row) {
    for (Index column = 0; column < shape.kernel; column += taps) {
      f(WindowRuns{shape.height, shape.width(), shape.height.windows(), shape.output_length(),
                   shape.inputs, shape.filter_size(), windows.first, row, column,
                   (row * shape.kernel + column) * channels},
        Extent(windows.count, std::min(taps, shape.kernel - column) * channels));
    }
  }
}

void unfold(Stream& stream, const Convolution& shape, const Tile& tile, const float* x) {
  for_each_run(shape, tile.windows, shape.kernel, [&](const WindowRuns& runs, Extent extent) {
    launch(stream, UnfoldRuns{runs, x + tile.x, tile.matrix}, extent);
  });
}

void unfolded_output(Stream& stream, const Convolution& shape, const float* x, const float* w,
                     float* y) {
  const Index size = shape.filter_size();
  for_each_tile(stream, shape, [&](const Tile& tile) {
    unfold(stream, shape, tile, x);
    stream.gemm({.m = tile.windows.count,
                 .n = tile.outputs,
                 .k = size,
                 .a = {tile.matrix, size},
                 .b = {w + tile.w, size, true},
                 .c = {y + tile.y, shape.outputs}});
  });
}

void add_input_gradient(Stream& stream, const Convolution& shape, const float* dy, const float* w,
                        float* dx) {
  const Index size = shape.filter_size();
  for_each_tile(stream, shape, [&](const Tile& tile) {
    stream.gemm({.m = tile.windows.count,
                 .n = size,
                 .k = tile.outputs,
                 .a = {dy + tile.y, shape.outputs},
                 .b = {w + tile.w, size},
                 .c = {tile.matrix, size}});
    // Runs of `stride` taps do not overlap, and the launches fix the order of each sum.
    for_each_run(shape, tile.windows, shape.stride, [&](const WindowRuns& runs, Extent extent) {
      launch(stream, FoldRuns{runs, tile.matrix, dx + tile.x}, extent);
    });
  });
}

void unfolded_weight_gradient(Stream& stream, const Convolution& shape, const float* x,
                              const float* dy, float* dw) {
  const Index size = shape.filter_size();
  for_each_tile(stream, shape, [&](const Tile& tile) {
    unfold(stream, shape, tile, x);
    stream.gemm({.m = tile.outputs,
                 .n = size,
                 .k = tile.windows.count,
                 .a = {dy + tile.y, shape.outputs, true},
                 .b = {tile.matrix, size},
                 .c = {dw + tile.w, size},
                 .accumulate = tile.windows.first > 0});
  });
}

}  // namespace

void convolve_by_unfolding(Stream& stream, const ConvolutionPass& pass, const float* a,
                           const float* b, float* result) {
  if (pass.product == Product::Output) return unfolded_output(stream, pass.shape, a, b, result);
  if (pass.product == Product::WeightGradient) {
    return unfolded_weight_gradient(stream, pass.shape, a, b, result);
  }
  if (!pass.accumulate) stream.zero(result, bytes_of<float>(pass.sizes().back()));
  add_input_gradient(stream, pass.shape, a, b, result);
}

Index unfolded_bytes(const Stream& stream, const Convolution& shape) {
  return bytes_of<float>(ceil_div(shape.output_pixels(), tile_count(stream, shape)) *
                         shape.filter_size());
}

}  // namespace tutti
