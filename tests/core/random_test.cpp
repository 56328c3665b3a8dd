#include "core/random.h"

#include <gtest/gtest.h>

#include <set>

#include "support/parts.h"

namespace tutti::test {
namespace {

TEST(Random, EachPartOfThePositionChangesTheNumbers) {
  const std::set<std::uint64_t> firsts{Random(1, "a", 2, 3).bits(), Random(9, "a", 2, 3).bits(),
                                       Random(1, "b", 2, 3).bits(), Random(1, "a", 9, 3).bits(),
                                       Random(1, "a", 2, 9).bits(), Random(1, "a", 3, 2).bits()};
  EXPECT_EQ(firsts.size(), 6U);
  EXPECT_TRUE(firsts.contains(Random(1, "a", 2, 3).bits()));
}

TEST(Random, NormalValuesHaveTheMomentsOfAGaussian) {
  std::vector<float> values(100'001);
  Random(1, "test").fill_normal(values);
  std::array<double, 3> moments{};
  for (const double x : values) {
    moments = {moments[0] + x, moments[1] + x * x, moments[2] + x * x * x * x};
  }
  EXPECT_NEAR(moments[0] / 1e5, 0, 0.02);
  EXPECT_NEAR(moments[1] / 1e5, 1, 0.02);
  EXPECT_NEAR(moments[2] / 1e5, 3, 0.1);
}

TEST(Random, TheHashIsXxh64) { EXPECT_EQ(stable_hash(""), 0xef46db3751d8e999U); }

TEST(Shuffle, IsAPermutationOfAnyCount) {
  for (const Index count : {1, 2, 3, 63, 64, 65, 1000}) {
    std::set<Index> seen;
    for (Index i = 0; i < count; ++i) seen.insert(shuffled(i, count, 5, 2));
    EXPECT_EQ(std::ssize(seen), count);
    EXPECT_EQ(*seen.rbegin(), count - 1);
  }
}

TEST(Shuffle, PutsEachExampleFirstEquallyOften) {
  std::array<int, 5> firsts{};
  for (Index epoch = 0; epoch < 5000; ++epoch) ++firsts.at(shuffled(0, 5, 1, epoch));
  for (const int count : firsts) EXPECT_NEAR(count, 1000, 110);
}

}  // namespace
}  // namespace tutti::test
