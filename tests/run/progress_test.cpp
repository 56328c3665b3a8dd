#include "run/progress.h"

#include <gtest/gtest.h>

#include "support/parts.h"

namespace tutti::test {
namespace {

TEST(Progress, ShowsLossSpeedAndTimeLeft) {
  EXPECT_EQ(progress_line({100, 1000, 20}, 0.25, 0),
            "step 100/1000  loss 0.2500  5.0 steps/s  3m00s left");
  EXPECT_EQ(progress_line({1000, 2000, 4000}, 1.5, 72),
            "[#####-----] step 1000/2000  loss 1.500  4.0 s/step  1h06m left");
}

}  // namespace
}  // namespace tutti::test
