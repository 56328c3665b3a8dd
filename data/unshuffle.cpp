#include "data/unshuffle.h"

#include <Random123/philox.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/random.h"

namespace tutti {

// The rounds of `shuffled`'s Feistel network, backwards. A half has at most 32 bits.
Index unshuffled(Index value, Index count, std::uint64_t seed, Index epoch) {
  constexpr std::uint32_t kRounds = 8;
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  const auto half =
      std::max<unsigned>(3, (std::bit_width(static_cast<std::uint64_t>(count - 1)) + 1) / 2);
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  const std::uint64_t key = Random(seed, "shuffle", epoch).bits();
  auto position = static_cast<std::uint64_t>(value);
  do {
    std::uint64_t left = position >> half;
    std::uint64_t right = position & mask;
    for (std::uint32_t round = kRounds; round-- > 0;) {
      const auto bits =
          r123::Philox4x32()({{round, 0, low(left), 0}}, {{low(key), low(key >> 32U)}});
      right = std::exchange(left, right ^ (bits[0] & mask));
    }
    position = (left << half) | right;
  } while (std::cmp_greater_equal(position, count));
  return static_cast<Index>(position);
}

}  // namespace tutti
