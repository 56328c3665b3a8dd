// The linear maps of Winograd's F(2, 3), on a vector of channels at a time. Along one axis,
// y = output(filter(w) ⊙ input(x)); the two adjoints give the gradient of w.
#pragma once

#include <array>
#include <cstring>

#include "core/index.h"

namespace tutti::cpu::winograd {

constexpr int kLanes = 8;
using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;

template <std::size_t N>
using Line = std::array<Lanes, N>;

inline Lanes load(const float* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof(lanes));
  return lanes;
}

inline void store(float* to, Lanes lanes) { std::memcpy(to, &lanes, sizeof(lanes)); }

inline Line<4> input(const Line<4>& x) {
  return {x[0] - x[2], x[1] + x[2], x[2] - x[1], x[1] - x[3]};
}

inline Line<4> filter(const Line<3>& w) {
  const Lanes ends = w[0] + w[2];
  return {w[0], 0.5F * (ends + w[1]), 0.5F * (ends - w[1]), w[2]};
}

inline Line<3> filter_adjoint(const Line<4>& u) {
  const Lanes middle = 0.5F * (u[1] + u[2]);
  return {u[0] + middle, 0.5F * (u[1] - u[2]), u[3] + middle};
}

inline Line<2> output(const Line<4>& m) { return {m[0] + m[1] + m[2], m[1] - m[2] - m[3]}; }

inline Line<4> output_adjoint(const Line<2>& y) { return {y[0], y[0] + y[1], y[0] - y[1], -y[1]}; }

/// Applies `map` along both axes of a square, for every channel. from(i) and to(i) give the
/// channels of the squares' points, in row-major order.
template <std::size_t In, std::size_t Out, class From, class To>
[[gnu::always_inline]] inline void transform(Line<Out> (*map)(const Line<In>&), Index channels,
                                             From from, To to) {
  for (Index c = 0; c < channels; c += kLanes) {
    std::array<Line<Out>, In> rows;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < In; ++i) {
      Line<In> row;
#pragma GCC unroll 4
      for (std::size_t j = 0; j < In; ++j) row[j] = load(from(i * In + j) + c);
      rows[i] = map(row);
    }
#pragma GCC unroll 4
    for (std::size_t j = 0; j < Out; ++j) {
      Line<In> column;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < In; ++i) column[i] = rows[i][j];
      const Line<Out> mapped = map(column);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Out; ++i) store(to(i * Out + j) + c, mapped[i]);
    }
  }
}

}  // namespace tutti::cpu::winograd
