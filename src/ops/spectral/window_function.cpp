#include "ops/spectral/window_function.h"

#include <cmath>
#include <numbers>

namespace tutti::ops {

std::vector<float> WindowFunction::samples(Index length, Index period) const {
  std::vector<float> window(length);
  for (Index i = 0; i < length; ++i) {
    const double turns = static_cast<double>(i) / static_cast<double>(period);
    const double cosine = std::cos(2 * std::numbers::pi * turns);
    const double value = a - b * cosine + c * (2 * cosine * cosine - 1);
    window[i] = static_cast<float>(root ? std::sqrt(value) : value);
  }
  return window;
}

WindowFunction window_named(std::string_view name) {
  if (name == "hamming") return {0.54, 0.46};
  if (name == "blackman") return {0.42, 0.5, 0.08};
  if (name == "rectangular") return {1, 0};
  return {.root = name == "sqrt_hann"};
}

}  // namespace tutti::ops
