// The softmax of each row, and its gradient.
#pragma once

#include <array>

#include "device/cell.h"

namespace tutti::ops {

struct RowSoftmax {
  static constexpr Form kForm = Form::Rows;
  const float* x;
  float* y;
  Index width;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const float* in = x + row * width;
    float* out = y + row * width;
    const float peak = largest(in, width, out, team);
    // No member writes before all have read the peak, since a sum waits for them.
    const auto total =
        team.sum(width, [&](Index i) { return std::array{maths::exp(in[i] - peak)}; });
    const auto share = static_cast<float>(1 / total[0]);
    team.each(width, [&](Index i) { out[i] = maths::exp(in[i] - peak) * share; });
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
TUTTI_SHARE_KERNEL(RowSoftmax);

struct RowSoftmaxBackward {
  static constexpr Form kForm = Form::Rows;
  const float* y;
  const float* dy;
  float* dx;
  Index width;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const float* w = y + row * width;
    const float* d = dy + row * width;
    const auto mean =
        static_cast<float>(team.sum(width, [&](Index i) { return std::array{w[i] * d[i]}; })[0]);
    team.each(width, [&](Index i) { dx[row * width + i] = w[i] * (d[i] - mean); });
  }
};
TUTTI_SHARE_KERNEL(RowSoftmaxBackward);

}  // namespace tutti::ops
