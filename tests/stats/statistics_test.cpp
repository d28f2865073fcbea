#include "pith/stats/statistics.h"

#include <gtest/gtest.h>

namespace pith {
namespace {

TEST(RateMeter, FollowsTheLatestSamples) {
  RateMeter meter;
  EXPECT_EQ(meter.per_second(), 0);
  uint64_t total = 0;
  for (int tick = 0; tick < 40; ++tick) {
    meter.sample(tick * 100, total += tick < 10 ? 50 : 7);
    EXPECT_TRUE(tick != 5 || meter.per_second() == 500);
  }
  EXPECT_EQ(meter.per_second(), 70);
}

}  // namespace
}  // namespace pith
