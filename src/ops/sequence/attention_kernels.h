// The softmax of a block of scores [heads, keys, queries], and its gradient, both in place. With
// the keys down the columns, no sum has to cross the lanes of a vector or the threads of a team.
#pragma once

#include <array>

#include "device/cell.h"

namespace tutti::ops {

/// From [examples, inner, outer, depth] to [examples, outer, inner, depth], over the rows of the
/// latter.
struct SwapAxes {
  const float* from;
  float* to;
  Index outer;
  Index inner;
  Index depth;

  TUTTI_KERNEL void operator()(const auto& at) const {
    using I = decltype(at.row);
    const I line = at.row / static_cast<I>(inner);
    const I example = line / static_cast<I>(outer);
    auto source = at;
    source.row =
        static_cast<I>((example * inner + at.row - line * inner) * outer + line - example * outer);
    at.store(to, depth, source.load(from, depth));
  }
};
TUTTI_SHARE_KERNEL(SwapAxes);

/// Over [heads, queries / kLanes]. The CPU takes a vector of queries at a time, and a GPU's thread
/// one.
template <int kLanes>
struct ScoreColumns {
  Index keys;
  /// From one key to the next, in whole lanes.
  Index pitch;
  float scale;

  /// Calls f(key, lane, place).
  template <class F>
  TUTTI_KERNEL void each(Index head, Index column, F f) const {
    Index first = head * keys * pitch + column * kLanes;
    for (int key = 0; key < keys; ++key, first += pitch) {
      TUTTI_LANES
      for (int lane = 0; lane < kLanes; ++lane) f(key, lane, first + lane);
    }
  }
  Index bytes(const Extent& extent, Index passes) const {
    return bytes_of<float>(passes * extent.count() * kLanes * keys);
  }
};

template <int kLanes>
struct ScoreSoftmax {
  ScoreColumns<kLanes> columns;
  float* scores;
  /// The last key that the first query sees. Each later one sees one more.
  int horizon;

  TUTTI_KERNEL void operator()(Index head, Index column) const {
    const int seen = horizon + static_cast<int>(column) * kLanes;
    std::array<float, kLanes> peak;
    std::array<float, kLanes> total{};
    for (int lane = 0; lane < kLanes; ++lane) peak[lane] = -3e38F;
    columns.each(head, column, [&](int key, int lane, Index i) {
      const float score = scores[i];
      peak[lane] = maths::at_least(peak[lane], key > seen + lane ? -3e38F : score);
    });
    columns.each(head, column, [&](int key, int lane, Index i) {
      const float weight = maths::exp((scores[i] - peak[lane]) * columns.scale);
      total[lane] += scores[i] = key > seen + lane ? 0.0F : weight;
    });
    TUTTI_LANES
    for (int lane = 0; lane < kLanes; ++lane) total[lane] = 1.0F / total[lane];
    columns.each(head, column, [&](int /*key*/, int lane, Index i) { scores[i] *= total[lane]; });
  }
  Index bytes(const Extent& extent) const { return columns.bytes(extent, 5); }
};
TUTTI_SHARE_KERNEL(ScoreSoftmax<1>);
TUTTI_SHARE_KERNEL(ScoreSoftmax<8>);

template <int kLanes>
struct ScoreSoftmaxBackward {
  ScoreColumns<kLanes> columns;
  const float* weights;
  /// That of the weights, which becomes that of the scores.
  float* gradient;

  TUTTI_KERNEL void operator()(Index head, Index column) const {
    std::array<float, kLanes> mean{};
    columns.each(head, column,
                 [&](int /*key*/, int lane, Index i) { mean[lane] += weights[i] * gradient[i]; });
    columns.each(head, column, [&](int /*key*/, int lane, Index i) {
      gradient[i] = weights[i] * (gradient[i] - mean[lane]) * columns.scale;
    });
  }
  Index bytes(const Extent& extent) const { return columns.bytes(extent, 5); }
};
TUTTI_SHARE_KERNEL(ScoreSoftmaxBackward<1>);
TUTTI_SHARE_KERNEL(ScoreSoftmaxBackward<8>);

}  // namespace tutti::ops
