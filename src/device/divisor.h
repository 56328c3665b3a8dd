// A GPU divides in software. This takes a multiplication and a shift, for numbers under 2^31.
#pragma once

#include <cstdint>

#include "device/kernel.h"

namespace tutti {

/// Granlund and Montgomery's method, with the multiplier's 33rd bit left implicit.
class Divisor {
 public:
  constexpr Divisor() = default;
  constexpr explicit Divisor(Index divisor) {
    const auto d = static_cast<std::uint64_t>(divisor);
    while (std::uint64_t{1} << shift_ < d) ++shift_;
    multiplier_ = static_cast<std::uint32_t>((((std::uint64_t{1} << shift_) - d) << 32U) / d + 1);
  }

  TUTTI_KERNEL int quotient(int number) const {
    const auto n = static_cast<std::uint32_t>(number);
    const auto high = static_cast<std::uint32_t>(std::uint64_t{n} * multiplier_ >> 32U);
    return static_cast<int>((high + n) >> shift_);
  }

 private:
  std::uint32_t multiplier_ = 0;
  std::uint32_t shift_ = 0;
};

}  // namespace tutti
