// Weighted sums over rectangles of pixels.
#pragma once

#include "device/maths.h"
#include "ops/convolution/lanes.h"

namespace tutti::ops {

/// For each target, `stride` values: its first source and their number, as the bits of integers,
/// and then their weights.
struct RunTable {
  const float* values;
  Index stride;
  Index sources;
  Index targets;

  TUTTI_KERNEL Range run(Index target) const {
    return {maths::same_bits<std::uint32_t>(values[target * stride]),
            maths::same_bits<std::uint32_t>(values[target * stride + 1])};
  }
  TUTTI_KERNEL float weight(Index target, Index i) const { return values[target * stride + 2 + i]; }
};

template <Index kLanes>
struct BlendPixels {
  RunTable down;
  RunTable across;
  const float* from;
  float* to;
  Index channels;

  TUTTI_KERNEL void operator()(Index pixel, Index group) const {
    const Pixel p = pixel_at(pixel, down.targets, across.targets);
    const Range rows = down.run(p.row);
    const Range columns = across.run(p.column);
    Lanes<kLanes> sums{};
    for (Index i = 0; i < rows.count; ++i) {
      const Index first =
          (p.example * down.sources + rows.first + i) * across.sources + columns.first;
      for (Index j = 0; j < columns.count; ++j) {
        const float weight = down.weight(p.row, i) * across.weight(p.column, j);
        const auto source = Lanes<kLanes>::load(from + (first + j) * channels + group * kLanes);
        each_lane<kLanes>([&](Index c) { sums[c] = maths::mul_add(weight, source[c], sums[c]); });
      }
    }
    sums.store(to + pixel * channels + group * kLanes);
  }
};
TUTTI_SHARE_KERNEL(BlendPixels<1>);
TUTTI_SHARE_KERNEL(BlendPixels<kManyLanes>);

}  // namespace tutti::ops
