#include "core/duration.h"

#include <gtest/gtest.h>

#include "support/parts.h"

namespace tutti::test {
namespace {

TEST(Duration, ReadsWhatPeopleWrite) {
  EXPECT_EQ(parse_duration("23h30m"), 84600);
  EXPECT_EQ(parse_duration("23:30:00"), 84600);
  EXPECT_EQ(parse_duration("30 min"), 1800);
  EXPECT_EQ(parse_duration(" 1.5 hours "), 5400);
  EXPECT_EQ(parse_duration("1d 2s"), 86402);
}

TEST(Duration, RefusesWhatCouldMeanSeveralThings) {
  for (const char* text : {"", "30", "1h30", "23:30", "2 epochs", "0s", "2h-5m", "h", "1:2:3:4"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

}  // namespace
}  // namespace tutti::test
