#include "core/random.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/philox.h"

namespace tutti {
namespace {

std::array<std::uint32_t, 4> philox(std::uint64_t key, std::uint64_t a, std::uint64_t b) {
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  return philox_4x32({low(a), low(a >> 32U), low(b), low(b >> 32U)}, {low(key), low(key >> 32U)});
}

/// The Box-Muller transform. Each word stands for the middle of its interval, which is never zero.
std::array<float, 2> two_normals(std::uint32_t turn, std::uint32_t length) {
  const float half_turns =
      static_cast<float>(static_cast<std::int32_t>(turn)) * 0x1p-31F + 0x1p-32F;
  const float angle = std::numbers::pi_v<float> * half_turns;
  const float radius = std::sqrt(-2 * std::log(static_cast<float>(length) * 0x1p-32F + 0x1p-33F));
  return {std::sin(angle) * radius, std::cos(angle) * radius};
}

std::uint64_t join(const std::array<std::uint32_t, 4>& block) {
  return (std::uint64_t{block[1]} << 32U) | block[0];
}

// A Feistel network permutes the next power of four; walking its cycle until the value falls inside
// [0, count) restricts it to a permutation of that range.
Index permute(Index position, Index count, std::uint64_t seed, Index epoch, bool backwards) {
  constexpr int kRounds = 8;
  // Halves of fewer than three bits mix poorly.
  const auto half =
      std::max<unsigned>(3, (std::bit_width(static_cast<std::uint64_t>(count - 1)) + 1) / 2);
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  const std::uint64_t key = Random(seed, "shuffle", epoch).bits();
  auto value = static_cast<std::uint64_t>(position);
  do {
    std::uint64_t left = value >> half;
    std::uint64_t right = value & mask;
    for (int round = 0; round < kRounds; ++round) {
      if (backwards) {
        right = std::exchange(left, right ^ (join(philox(key, kRounds - 1 - round, left)) & mask));
      } else {
        left = std::exchange(right, left ^ (join(philox(key, round, right)) & mask));
      }
    }
    value = (left << half) | right;
  } while (std::cmp_greater_equal(value, count));
  return static_cast<Index>(value);
}

}  // namespace

std::uint64_t stable_hash(std::string_view text) { return XXH64(text.data(), text.size(), 0); }

double unit_fraction(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

Random::Random(std::uint64_t seed, std::string_view purpose, Index epoch, Index example)
    : key_(join(philox(seed, stable_hash(purpose), epoch))), example_(example) {}

std::array<std::uint32_t, 4> Random::next_block() { return philox(key_, example_, blocks_++); }

std::uint64_t Random::bits() { return join(next_block()); }

Index Random::below(Index bound) { return static_cast<Index>(bits() % bound); }

double Random::uniform(double low, double high) {
  return low + (high - low) * unit_fraction(bits());
}

void Random::fill_uniform(std::span<float> values, double low, double high) {
  for (std::size_t i = 0; i < values.size(); i += 4) {
    const auto block = next_block();
    for (std::size_t j = 0; j < 4 && i + j < values.size(); ++j) {
      values[i + j] = static_cast<float>(low + (high - low) * (block[j] + 0.5) * 0x1p-32);
    }
  }
}

void Random::fill_normal(std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); i += 4) {
    const auto block = next_block();
    const auto a = two_normals(block[0], block[1]);
    const auto b = two_normals(block[2], block[3]);
    const std::array normals{a[0], a[1], b[0], b[1]};
    std::copy_n(normals.begin(), std::min<std::size_t>(4, values.size() - i), &values[i]);
  }
}

Index shuffled(Index position, Index count, std::uint64_t seed, Index epoch) {
  return permute(position, count, seed, epoch, false);
}

Index unshuffled(Index value, Index count, std::uint64_t seed, Index epoch) {
  return permute(value, count, seed, epoch, true);
}

}  // namespace tutti
