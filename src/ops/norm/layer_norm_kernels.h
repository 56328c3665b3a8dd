// Normalises each row by its own moments. The mean comes first, since sums of x and x² cancel
// badly.
#pragma once

#include <array>

#include "device/cell.h"

namespace tutti::ops {

struct LayerNormRows {
  static constexpr Form kForm = Form::Rows;
  const float* x;
  const float* gains;
  float* y;
  /// [rows, 2]: the mean, and one over the deviation.
  float* moments;
  Index width;
  double eps;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const float* in = x + row * width;
    const auto count = static_cast<double>(width);
    const auto mean = static_cast<float>(
        team.sum(width, [&](Index i) { return std::array{double{in[i]}}; })[0] / count);
    const auto squares =
        team.sum(width, [&](Index i) { return std::array{(in[i] - mean) * (in[i] - mean)}; });
    const float scale = 1.0F / sqrtf(static_cast<float>(squares[0] / count + eps));
    team.each(width, [&](Index i) { y[row * width + i] = (in[i] - mean) * scale * gains[i]; });
    team.once([&] {
      moments[2 * row] = mean;
      moments[2 * row + 1] = scale;
    });
  }
};
TUTTI_SHARE_KERNEL(LayerNormRows);

/// The forward pass's values before the gains.
struct NormalisedValues {
  const float* x;
  const float* moments;
  Index width;

  TUTTI_KERNEL float scale(Index row) const { return moments[2 * row + 1]; }
  TUTTI_KERNEL float at(Index row, Index i) const {
    return (x[row * width + i] - moments[2 * row]) * scale(row);
  }
};

struct LayerNormRowsBackward {
  static constexpr Form kForm = Form::Rows;
  NormalisedValues scores;
  const float* gains;
  const float* dy;
  float* dx;

  template <class Team>
  TUTTI_KERNEL void operator()(Index row, const Team& team) const {
    const Index width = scores.width;
    const auto d_score = [&](Index i) { return dy[row * width + i] * gains[i]; };
    const auto sums = team.sum(width, [&](Index i) {
      return std::array{d_score(i), d_score(i) * scores.at(row, i)};
    });
    const auto shift = static_cast<float>(sums[0] / static_cast<double>(width));
    const auto stretch = static_cast<float>(sums[1] / static_cast<double>(width));
    team.each(width, [&](Index i) {
      dx[row * width + i] = (d_score(i) - shift - scores.at(row, i) * stretch) * scores.scale(row);
    });
  }
};
TUTTI_SHARE_KERNEL(LayerNormRowsBackward);

struct LayerNormGainGradient {
  static constexpr Form kForm = Form::ColumnSums;
  NormalisedValues scores;
  const float* dy;
  float* partials;
  TUTTI_KERNEL auto operator()(const auto& at) const {
    const auto centred = at.load(scores.x, scores.width) - at.scalar(scores.moments, 2 * at.row);
    const auto score = centred * at.scalar(scores.moments, 2 * at.row + 1);
    return std::array{at.load(dy, scores.width) * score};
  }
};
TUTTI_SHARE_KERNEL(LayerNormGainGradient);

}  // namespace tutti::ops
