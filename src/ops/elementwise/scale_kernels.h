// Multiplies or divides each row by its own level.
#pragma once

#include <array>

#include "device/kernel.h"

namespace tutti::ops {

struct RowLevels {
  const float* values;
  float offset;
  bool divide;

  TUTTI_KERNEL float factor(Index row) const {
    const float level = values[row] + offset;
    const float inverse = 1.0F / level;
    return divide ? inverse : level;
  }
  /// d factor / d level.
  TUTTI_KERNEL float slope(Index row) const { return divide ? -factor(row) * factor(row) : 1.0F; }
};

struct ScaleRows {
  const float* x;
  RowLevels levels;
  float* y;
  Index width;
  TUTTI_KERNEL void operator()(Index row, Index i) const {
    y[row * width + i] = x[row * width + i] * levels.factor(row);
  }
};
TUTTI_SHARE_KERNEL(ScaleRows);

struct LevelGradient {
  static constexpr Form kForm = Form::Rows;
  const float* x;
  const float* dy;
  RowLevels levels;
  float* d_levels;
  Index width;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const auto product = team.sum(width, [&](Index i) {
      return std::array{double{x[row * width + i]} * dy[row * width + i]};
    });
    team.once([&] { d_levels[row] = static_cast<float>(product[0]) * levels.slope(row); });
  }
};
TUTTI_SHARE_KERNEL(LevelGradient);

}  // namespace tutti::ops
