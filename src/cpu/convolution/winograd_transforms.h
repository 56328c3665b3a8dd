// The linear maps of Winograd's filtering, on a vector of channels at a time. Along one axis,
// y = Gather(Evaluate(w) ⊙ Input(x)) and dw = Gather(Evaluate(dy) ⊙ Input(x)), with the map on the
// side of w weighted.
//
// They come from multiplying polynomials by their values at 0, ±p for each of a few p, and
// infinity.
#pragma once

#include <array>
#include <cstring>

#include "core/index.h"

namespace tutti::cpu::winograd {

constexpr int kLanes = 8;
using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;

template <int N>
using Line = std::array<Lanes, N>;

/// The two pairs of six points. They round several times less than the usual 1 and 2.
constexpr float kNear = 0.625F;
constexpr float kFar = 1.5F;

constexpr float power_of_pair(int points, int pair, int exponent) {
  const float base = points == 4 ? 1 : (pair == 0 ? kNear : kFar);
  float power = 1;
  for (int i = 0; i < exponent; ++i) power *= base;
  return power;
}

/// One over the product of a point's distances from the other finite ones.
constexpr float weight_of_point(int points, int point) {
  if (point == points - 1) return 1;
  if (points == 4) return point == 0 ? -1 : 0.5F;
  constexpr float kA = kNear * kNear;
  constexpr float kB = kFar * kFar;
  return 1 / (point == 0 ? kA * kB : (point < 3 ? 2 * kA * (kA - kB) : 2 * kB * (kB - kA)));
}

template <int Points>
struct Input {
  static constexpr int kIn = Points;
  static constexpr int kOut = Points;
  static Line<Points> of(const Line<Points>& x) {
    if constexpr (Points == 1) {
      return x;
    } else if constexpr (Points == 4) {
      return {x[2] - x[0], x[2] + x[1], x[2] - x[1], x[3] - x[1]};
    } else {
      constexpr float kA = kNear * kNear;
      constexpr float kB = kFar * kFar;
      const Lanes even_near = x[4] - kB * x[2];
      const Lanes odd_near = x[3] - kB * x[1];
      const Lanes even_far = x[4] - kA * x[2];
      const Lanes odd_far = x[3] - kA * x[1];
      return {even_near - kA * (x[2] - kB * x[0]), even_near + kNear * odd_near,
              even_near - kNear * odd_near,        even_far + kFar * odd_far,
              even_far - kFar * odd_far,           (x[5] - kB * x[3]) - kA * odd_near};
    }
  }
};

/// A polynomial's values, from its `Terms` coefficients. `Weighted` makes it the filter's map.
template <int Points, int Terms, bool Weighted = false>
struct Evaluate {
  static constexpr int kIn = Terms;
  static constexpr int kOut = Points;
  static Line<Points> of(const Line<Terms>& v) {
    Line<Points> values;
    values[0] = v[0];
    values[Points - 1] = v[Terms - 1];
    if constexpr (Points > 1) {
#pragma GCC unroll 2
      for (int pair = 0; pair < Points / 2 - 1; ++pair) {
        Line<2> halves{v[0], power_of_pair(Points, pair, 1) * v[1]};
#pragma GCC unroll 3
        for (int k = 2; k < Terms; ++k) halves[k % 2] += power_of_pair(Points, pair, k) * v[k];
        values[2 * pair + 1] = halves[0] + halves[1];
        values[2 * pair + 2] = halves[0] - halves[1];
      }
    }
#pragma GCC unroll 6
    for (int i = 0; i < (Weighted ? Points : 0); ++i) values[i] *= weight_of_point(Points, i);
    return values;
  }
};

/// The adjoint of Evaluate.
template <int Points, int Terms, bool Weighted = false>
struct Gather {
  static constexpr int kIn = Points;
  static constexpr int kOut = Terms;
  static Line<Terms> of(Line<Points> values) {
#pragma GCC unroll 6
    for (int i = 0; i < (Weighted ? Points : 0); ++i) values[i] *= weight_of_point(Points, i);
    if constexpr (Points == 1) {
      return values;
    } else {
      Line<Terms> v;
#pragma GCC unroll 2
      for (int pair = 0; pair < Points / 2 - 1; ++pair) {
        const Line<2> halves{values[2 * pair + 1] + values[2 * pair + 2],
                             values[2 * pair + 1] - values[2 * pair + 2]};
#pragma GCC unroll 5
        for (int k = 0; k < Terms; ++k) {
          const Lanes term = power_of_pair(Points, pair, k) * halves[k % 2];
          v[k] = pair == 0 ? term : v[k] + term;
        }
      }
      v[0] += values[0];
      v[Terms - 1] += values[Points - 1];
      return v;
    }
  }
};

/// A rectangle of points, each with its channels.
template <class T>
struct Patch {
  T* first;
  Index down, across;

  T* at(Index row, Index column) const { return first + row * down + column * across; }
};

/// Applies one map along each axis, for every channel.
template <class Down, class Across>
[[gnu::flatten, gnu::noinline]] void transform(Index channels, const Patch<const float> from,
                                               const Patch<float> to) {
  for (Index c = 0; c < channels; c += kLanes) {
    std::array<Line<Across::kOut>, Down::kIn> rows;
#pragma GCC unroll 6
    for (int i = 0; i < Down::kIn; ++i) {
      Line<Across::kIn> row;
#pragma GCC unroll 6
      for (int j = 0; j < Across::kIn; ++j) {
        Lanes lanes;
        std::memcpy(&lanes, from.at(i, j) + c, sizeof(lanes));
        row[j] = lanes;
      }
      rows[i] = Across::of(row);
    }
#pragma GCC unroll 6
    for (int j = 0; j < Across::kOut; ++j) {
      Line<Down::kIn> column;
#pragma GCC unroll 6
      for (int i = 0; i < Down::kIn; ++i) column[i] = rows[i][j];
      const Line<Down::kOut> mapped = Down::of(column);
#pragma GCC unroll 6
      for (int i = 0; i < Down::kOut; ++i) {
        const Lanes lanes = mapped[i];
        std::memcpy(to.at(i, j) + c, &lanes, sizeof(lanes));
      }
    }
  }
}

}  // namespace tutti::cpu::winograd
