// Random123 is the generators' authors' own library.
#include "core/philox.h"

#include <Random123/philox.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "support/parts.h"

namespace tutti::test {
namespace {

TEST(Philox, GivesTheBitsOfRandom123) {
  std::mt19937 source(1);
  for (int trial = 0; trial < 1000; ++trial) {
    std::array<std::uint32_t, 6> w{};
    std::ranges::generate(w, std::ref(source));
    ASSERT_TRUE(std::ranges::equal(philox_2x32({w[0], w[1]}, w[2]),
                                   r123::Philox2x32()({{w[0], w[1]}}, {{w[2]}}).v));
    ASSERT_TRUE(
        std::ranges::equal(philox_4x32({w[0], w[1], w[2], w[3]}, {w[4], w[5]}),
                           r123::Philox4x32()({{w[0], w[1], w[2], w[3]}}, {{w[4], w[5]}}).v));
  }
}

}  // namespace
}  // namespace tutti::test
