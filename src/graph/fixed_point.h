// Gradients are summed as integer multiples of 2^-40, because integer addition gives the same
// result in any order. engine/gradient_scale.h shifts them first where that would be too coarse.
#pragma once

#include <cmath>
#include <cstdint>

#include "device/kernel.h"

namespace tutti::fixed_point {

constexpr double kUnit = 0x1p-40;

/// Values below this can be added `terms` times without overflow.
inline float limit(Index terms) { return 0x1p22F / static_cast<float>(terms); }

// Both conversions go by way of 32-bit halves, for which every vector unit has instructions.

/// Rounds to the nearest multiple, ties to even. |x| must be under limit(1).
TUTTI_KERNEL std::int64_t from_float(float x) {
  const float scaled = x * 0x1p9F;
  const float high = rintf(scaled);
  const float low = rintf((scaled - high) * 0x1p31F);
  return std::int64_t{static_cast<std::int32_t>(high)} * (std::int64_t{1} << 31) +
         static_cast<std::int32_t>(low);
}

/// The same as a cast: the result is still in units.
TUTTI_KERNEL double to_double(std::int64_t units) {
  const auto bits = static_cast<std::uint64_t>(units);
  const auto high = static_cast<std::int32_t>(bits >> 32U);
  const auto low = static_cast<std::int32_t>(static_cast<std::uint32_t>(bits) ^ 0x80000000U);
  return high * 0x1p32 + (low + 0x1p31);
}

}  // namespace tutti::fixed_point
