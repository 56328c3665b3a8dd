// The window functions of short-time Fourier transforms.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/index.h"

namespace tutti::ops {

/// a − b·cos θ + c·cos 2θ, or its square root. The default is Hann's.
struct WindowFunction {
  double a = 0.5;
  double b = 0.5;
  double c = 0;
  bool root = false;

  /// θ goes round once in `period` samples.
  std::vector<float> samples(Index length, Index period) const;
  double mean_square() const { return root ? a : a * a + (b * b + c * c) / 2; }
};

constexpr auto kWindowNames =
    std::to_array<std::string_view>({"hann", "hamming", "blackman", "rectangular", "sqrt_hann"});
/// One of those.
WindowFunction window_named(std::string_view name);

}  // namespace tutti::ops
