#include "pith/base/doubles.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "pith/base/random.h"

namespace pith {
namespace {

// The texts are what Redis 8.8 prints. The last three are not the shortest possible.
TEST(Doubles, PrintAsInRedis) {
  for (const char* text : {"0",
                           "-0",
                           "inf",
                           "-inf",
                           "-12",
                           "955.5",
                           "4611686018427387904",
                           "4611686018427389000",
                           "5e+18",
                           "1.2345678e+22",
                           "123456789012345690000000",
                           "0.000001",
                           "1e-7",
                           "0.000015",
                           "1.5e-6",
                           "1.2345e-4",
                           "0.0012345678",
                           "12345678901.5",
                           "1.2345678901234567e+9",
                           "5e-324",
                           "1.7976931348623157e+308",
                           "99999999999999990000000",
                           "280.10571901035007",
                           "3.6623750255394783e-4"}) {
    DoubleDigits digits;
    EXPECT_EQ(digits.of(parse_double(text).value()), text);
  }
}

TEST(Doubles, ReadBackAsThemselves) {
  Random random(1);
  for (int i = 0; i < 200'000; ++i) {
    const auto value = std::bit_cast<double>(random.next() >> (i % 2 == 0 ? 0 : random.below(64)));
    if (std::isnan(value)) continue;
    DoubleDigits digits;
    ASSERT_EQ(parse_double(digits.of(value)), value) << digits.of(value);
  }
}

TEST(Doubles, HaveTwoOtherFormats) {
  DoubleDigits digits;
  EXPECT_EQ(digits.in_full(0.1), "0.10000000000000001");
  EXPECT_EQ(digits.in_full(4e18), "4e+18");
  EXPECT_EQ(digits.with_four_decimals(0), "0.0000");
  EXPECT_EQ(digits.with_four_decimals(12.00456), "12.0046");
  EXPECT_EQ(digits.with_four_decimals(0.99996), "1.0000");
}

TEST(Doubles, AreParsedStrictlyOrLeniently) {
  EXPECT_EQ(parse_double("0x10"), 16);
  EXPECT_EQ(parse_double("+.5"), 0.5);
  for (const char* text : {"nan", "1e", "1 ", "x"}) {
    EXPECT_FALSE(parse_double(text)) << text;
    EXPECT_FALSE(parse_double_leniently(text)) << text;
  }
  for (const char* text : {"", " 1", "1e400", "1e-400"}) {
    EXPECT_FALSE(parse_double(text)) << text;
    EXPECT_TRUE(parse_double_leniently(text)) << text;
  }
}

}  // namespace
}  // namespace pith
