// Questions about whole arrays of floats on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>

namespace tutti {

inline bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

/// For hashing and sending.
inline std::string_view bytes_in(std::span<const float> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace tutti
