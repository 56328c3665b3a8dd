// The softmax of a block of scores [heads, queries, keys], and its gradient, both in place.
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

struct ScoreSoftmax {
  static constexpr Form kForm = Form::Rows;
  float* scores;
  /// Scratch, as large as the scores.
  float* peaks;
  /// The steps of the block's queries.
  Range steps;
  Index keys;
  bool causal;
  float scale;

  template <class Team>
  TUTTI_KERNEL void operator()(Index query, const Team& team) const {
    float* row = scores + query * keys;
    const Index seen = causal ? steps.first + query % steps.count + 1 : keys;
    const float peak = largest(row, seen, peaks + query * keys, team);
    team.each(seen, [&](Index i) { row[i] = maths::exp((row[i] - peak) * scale); });
    const auto total = team.sum(seen, [&](Index i) { return std::array{row[i]}; });
    const auto share = static_cast<float>(1 / total[0]);
    team.each(seen, [&](Index i) { row[i] *= share; });
    team.each(keys - seen, [&](Index i) { row[seen + i] = 0; });
  }

  // A team can only add, so the row is folded in half until one value is left.
  template <class Team>
  TUTTI_KERNEL static float largest(const float* from, Index count, float* to, const Team& team) {
    team.each(count, [&](Index i) { to[i] = from[i]; });
    while (count > 1) {
      const Index kept = (count + 1) / 2;
      team.each(count - kept, [&](Index i) { to[i] = maths::at_least(to[i], to[kept + i]); });
      count = kept;
    }
    return to[0];
  }
};
TUTTI_SHARE_KERNEL(ScoreSoftmax);

struct ScoreSoftmaxBackward {
  static constexpr Form kForm = Form::Rows;
  const float* weights;
  /// That of the weights, which becomes that of the scores.
  float* gradient;
  Index keys;
  float scale;

  template <class Team>
  TUTTI_KERNEL void operator()(Index query, const Team& team) const {
    const float* w = weights + query * keys;
    float* d = gradient + query * keys;
    const auto mean =
        static_cast<float>(team.sum(keys, [&](Index i) { return std::array{w[i] * d[i]}; })[0]);
    team.each(keys, [&](Index i) { d[i] = w[i] * (d[i] - mean) * scale; });
  }
};
TUTTI_SHARE_KERNEL(ScoreSoftmaxBackward);

}  // namespace tutti::ops
