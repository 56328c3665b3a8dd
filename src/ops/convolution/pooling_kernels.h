// Max pooling. `winners` has the shape of y, and holds the tap that gave each maximum.
#pragma once

#include <limits>

#include "device/maths.h"
#include "device/problems.h"
#include "ops/convolution/lanes.h"

namespace tutti::ops {

struct PoolAxis : Axis {
  /// windows(), which costs a division.
  Index count;

  /// The taps of a window that are not in the padding.
  TUTTI_KERNEL Range taps_of(Index window) const {
    const Index start = position(window, 0);
    const Index first = maths::at_least<Index>(-start, 0);
    return {first, maths::at_most(length - start, kernel) - first};
  }

  TUTTI_KERNEL Range windows_over(Index at) const {
    const Index first = maths::at_least<Index>(at + before - kernel + stride, 0) / stride;
    return {first, maths::at_most((at + before) / stride + 1, count) - first};
  }
};

template <Index kLanes>
struct MaxPoolForward {
  PoolAxis down;
  PoolAxis across;
  const float* x;
  float* y;
  float* winners;
  Index channels;

  TUTTI_KERNEL void operator()(Index pixel, Index group) const {
    const Pixel p = pixel_at(pixel, down.count, across.count);
    const Range rows = down.taps_of(p.row);
    const Range columns = across.taps_of(p.column);
    Lanes<kLanes> best;
    Lanes<kLanes> winner;
    each_lane<kLanes>([&](Index c) {
      best[c] = -std::numeric_limits<float>::infinity();
      winner[c] = static_cast<float>(rows.first * across.kernel + columns.first);
    });
    for (Index i = rows.first; i < rows.end(); ++i) {
      const Index line = (p.example * down.length + down.position(p.row, i)) * across.length;
      for (Index j = columns.first; j < columns.end(); ++j) {
        const auto source = Lanes<kLanes>::load(
            x + (line + across.position(p.column, j)) * channels + group * kLanes);
        const auto tap = static_cast<float>(i * across.kernel + j);
        each_lane<kLanes>([&](Index c) {
          const float value = source[c];
          const float so_far = best[c];
          const float holder = winner[c];
          const bool wins = value > so_far || std::isnan(value);
          best[c] = wins ? value : so_far;
          winner[c] = wins ? tap : holder;
        });
      }
    }
    const Index at = pixel * channels + group * kLanes;
    best.store(y + at);
    if (winners != nullptr) winner.store(winners + at);
  }
};
TUTTI_SHARE_KERNEL(MaxPoolForward<1>);
TUTTI_SHARE_KERNEL(MaxPoolForward<kManyLanes>);

template <Index kLanes>
struct MaxPoolBackward {
  PoolAxis down;
  PoolAxis across;
  const float* winners;
  const float* dy;
  float* dx;
  Index channels;

  TUTTI_KERNEL void operator()(Index pixel, Index group) const {
    const Pixel p = pixel_at(pixel, down.length, across.length);
    const Range rows = down.windows_over(p.row);
    const Range columns = across.windows_over(p.column);
    Lanes<kLanes> sums{};
    for (Index i = rows.first; i < rows.end(); ++i) {
      for (Index j = columns.first; j < columns.end(); ++j) {
        const auto tap = static_cast<float>((p.row - down.position(i, 0)) * across.kernel +
                                            p.column - across.position(j, 0));
        const Index at =
            ((p.example * down.count + i) * across.count + j) * channels + group * kLanes;
        const auto incoming = Lanes<kLanes>::load(dy + at);
        const auto winner = Lanes<kLanes>::load(winners + at);
        each_lane<kLanes>([&](Index c) {
          const float share = incoming[c];
          sums[c] += winner[c] == tap ? share : 0.0F;
        });
      }
    }
    sums.store(dx + pixel * channels + group * kLanes);
  }
};
TUTTI_SHARE_KERNEL(MaxPoolBackward<1>);
TUTTI_SHARE_KERNEL(MaxPoolBackward<kManyLanes>);

}  // namespace tutti::ops
