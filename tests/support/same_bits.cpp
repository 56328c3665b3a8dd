#include "support/same_bits.h"

namespace tutti::test {

void expect_same_bits(const std::string& kind, const Path& recipe,
                      const std::vector<std::string>& set, const std::vector<int>& replica_counts) {
  const Record alone = train(recipe, set, place_on(kind, 1));
  EXPECT_EQ(alone.refusals, std::vector<std::string>());
  EXPECT_TRUE(std::isfinite(alone.series("valid.loss").at(0)));
  for (const int replicas : replica_counts) {
    EXPECT_TRUE(same_bits(alone, train(recipe, set, place_on(kind, replicas))))
        << replicas << " replicas";
  }
  EXPECT_TRUE(
      same_bits(alone, train_with_a_pause(recipe, set, place_on(kind, 2), place_on(kind, 1))));
}

}  // namespace tutti::test
