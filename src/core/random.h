// Counter-based randomness (Philox). Every number is a pure function of a seed, a purpose and a
// position, so there is no generator state to save, share or race on.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/index.h"

namespace tutti {

/// The same on every platform and in every release.
std::uint64_t stable_hash(std::string_view text);

/// Maps all 64-bit values evenly onto [0, 1).
double unit_fraction(std::uint64_t bits);

/// The numbers that belong to one use, such as the crop of one example in one epoch.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view purpose, Index epoch = 0, Index example = 0);

  std::uint64_t bits();
  /// In [0, bound).
  Index below(Index bound);
  double uniform(double low, double high);
  void fill_uniform(std::span<float> values, double low, double high);
  /// Mean 0, variance 1.
  void fill_normal(std::span<float> values);

 private:
  std::array<std::uint32_t, 4> next_block();

  std::uint64_t key_ = 0;
  std::uint64_t example_;
  std::uint64_t blocks_ = 0;
};

/// Element `position` of the permutation of [0, count) that belongs to `seed` and `epoch`.
Index shuffled(Index position, Index count, std::uint64_t seed, Index epoch);
/// The position at which that has `value`.
Index unshuffled(Index value, Index count, std::uint64_t seed, Index epoch);

}  // namespace tutti
