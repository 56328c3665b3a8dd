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

/// A launch may have few queries, so small blocks spread it over more multiprocessors.
constexpr int kScoreThreads = 64;

/// Over [heads, queries / kLanes]. The CPU takes a vector of queries at a time, and a GPU's thread
/// one.
template <int kLanes>
struct ScoreColumns {
  Index keys;
  /// From one key to the next, in whole lanes.
  Index pitch;
  float scale;

  /// Calls use(key, lane, place, load(lane, place)), in the order of the keys.
  template <class Load, class Use>
  TUTTI_KERNEL void each(Index head, Index column, Load load, Use use) const {
    // A GPU's thread loads several keys before it stores any, or it would wait for each by itself.
    constexpr int kAhead = kLanes == 1 ? 8 : 1;
    Index first = head * keys * pitch + column * kLanes;
    for (int key = 0; key < keys; key += kAhead, first += kAhead * pitch) {
      if constexpr (kLanes == 1) {
        std::array<float, kAhead> loaded;
        TUTTI_UNROLL
        for (int k = 0; k < kAhead; ++k)
          loaded[k] = load(0, first + (key + k < keys ? k : 0) * pitch);
        TUTTI_UNROLL
        for (int k = 0; k < kAhead; ++k) {
          if (key + k < keys) use(key + k, 0, first + k * pitch, loaded[k]);
        }
      } else {
        TUTTI_LANES
        for (int lane = 0; lane < kLanes; ++lane)
          use(key, lane, first + lane, load(lane, first + lane));
      }
    }
  }
  Index bytes(const Extent& extent, Index passes) const {
    return bytes_of<float>(passes * extent.count() * kLanes * keys);
  }
};

template <int kLanes>
struct ScoreSoftmax {
  static constexpr int kTeam = kScoreThreads;
  ScoreColumns<kLanes> columns;
  float* scores;
  /// The last key that the first query sees. Each later one sees one more.
  int horizon;

  TUTTI_KERNEL void operator()(Index head, Index column) const {
    const int seen = horizon + static_cast<int>(column) * kLanes;
    std::array<float, kLanes> peak;
    std::array<float, kLanes> total{};
    for (int lane = 0; lane < kLanes; ++lane) peak[lane] = -3e38F;
    const auto load = [&](int /*lane*/, Index i) { return scores[i]; };
    columns.each(head, column, load, [&](int key, int lane, Index /*i*/, float score) {
      peak[lane] = maths::at_least(peak[lane], key > seen + lane ? -3e38F : score);
    });
    columns.each(head, column, load, [&](int key, int lane, Index i, float score) {
      const float weight = maths::exp((score - peak[lane]) * columns.scale);
      total[lane] += scores[i] = key > seen + lane ? 0.0F : weight;
    });
    TUTTI_LANES
    for (int lane = 0; lane < kLanes; ++lane) total[lane] = 1.0F / total[lane];
    columns.each(head, column, load, [&](int /*key*/, int lane, Index i, float weight) {
      scores[i] = weight * total[lane];
    });
  }
  Index bytes(const Extent& extent) const { return columns.bytes(extent, 5); }
};
TUTTI_SHARE_KERNEL(ScoreSoftmax<1>);
TUTTI_SHARE_KERNEL(ScoreSoftmax<8>);

template <int kLanes>
struct ScoreSoftmaxBackward {
  static constexpr int kTeam = kScoreThreads;
  ScoreColumns<kLanes> columns;
  const float* weights;
  /// That of the weights, which becomes that of the scores.
  float* gradient;

  TUTTI_KERNEL void operator()(Index head, Index column) const {
    std::array<float, kLanes> mean{};
    const auto product = [&](int /*lane*/, Index i) { return weights[i] * gradient[i]; };
    columns.each(head, column, product,
                 [&](int /*key*/, int lane, Index /*i*/, float term) { mean[lane] += term; });
    const auto result = [&](int lane, Index i) {
      return weights[i] * (gradient[i] - mean[lane]) * columns.scale;
    };
    columns.each(head, column, result,
                 [&](int /*key*/, int /*lane*/, Index i, float d) { gradient[i] = d; });
  }
  Index bytes(const Extent& extent) const { return columns.bytes(extent, 5); }
};
TUTTI_SHARE_KERNEL(ScoreSoftmaxBackward<1>);
TUTTI_SHARE_KERNEL(ScoreSoftmaxBackward<8>);

}  // namespace tutti::ops
