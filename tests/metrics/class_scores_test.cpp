// Means over several classes are checked against scikit-learn's in the engine's tests.
#include "metrics/class_scores.h"

#include <gtest/gtest.h>

#include "support/parts.h"

namespace tutti::test {
namespace {

TEST(ClassScores, WithTwoClassesTheSecondIsThePositiveOne) {
  // 3 true positives, 1 false positive, 2 false negatives and 4 true negatives.
  const Metrics scores = classification_scores(std::vector<Index>{4, 6, 5, 3, 4, 5});
  EXPECT_EQ(value_of(scores, "accuracy"), 0.7);
  EXPECT_EQ(value_of(scores, "precision"), 0.75);
  EXPECT_EQ(value_of(scores, "recall"), 0.6);
  EXPECT_DOUBLE_EQ(value_of(scores, "f1").value(), 2 * 0.75 * 0.6 / 1.35);
  EXPECT_EQ(value_of(classification_scores(std::vector<Index>{5, 9, 5, 0, 0, 4}), "precision"), 0);
}

TEST(ClassScores, OverlapLeavesOutTheBackgroundAndAbsentClasses) {
  const Metrics scores = overlap_scores(std::vector<Index>{90, 92, 94, 0, 0, 0, 4, 8, 6});
  EXPECT_DOUBLE_EQ(value_of(scores, "dice").value(), 8.0 / 14);
  EXPECT_EQ(value_of(scores, "iou"), 0.4);
  EXPECT_FALSE(value_of(overlap_scores(std::vector<Index>{9, 9, 9, 0, 0, 0}), "dice"));
}

}  // namespace
}  // namespace tutti::test
