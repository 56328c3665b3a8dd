#include "device/unfolding.h"

#include <algorithm>

#include "device/launch.h"
#include "device/unfolding_kernels.h"

namespace tutti::unfolding {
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

template <class F>
void for_each_tile(Stream& stream, const Convolution& shape, F f) {
  // With fewer rows, a product spends its time on reading the weights.
  constexpr Index kLeastWindows = 256;
  const Index window_bytes = bytes_of<float>(shape.filter_size());
  const Range all{0, shape.output_pixels()};
  const Index tiles =
      ceil_div(all.count, std::max(stream.unfolding_bytes() / window_bytes, kLeastWindows));
  auto* matrix = static_cast<float*>(stream.workspace(all.piece(0, tiles).count * window_bytes));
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

}  // namespace

void forward(Stream& stream, const Convolution& shape, const float* x, const float* w, float* y) {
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

void input_gradient(Stream& stream, const Convolution& shape, const float* dy, const float* w,
                    float* dx) {
  const Index size = shape.filter_size();
  stream.zero(dx, bytes_of<float>(shape.input_pixels() * shape.inputs));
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

void weight_gradient(Stream& stream, const Convolution& shape, const float* x, const float* dy,
                     float* dw) {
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

}  // namespace tutti::unfolding
