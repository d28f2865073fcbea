#include "pith/base/numbers.h"

#include <gtest/gtest.h>

#include <cmath>

#include "pith/base/bytes.h"
#include "pith/base/random.h"

namespace pith {
namespace {

TEST(Numbers, OnlyTheCanonicalSpellingIsAnInteger) {
  EXPECT_EQ(parse_integer("0"), 0);
  EXPECT_EQ(parse_integer("-9223372036854775808"), kMinInt64);
  EXPECT_EQ(parse_integer("9223372036854775807"), kMaxInt64);
  for (const char* text : {"", "-", "-0", "00", "01", "+1", " 1", "1 ", "1.0", "1e3", "--1",
                           "9223372036854775808", "-9223372036854775809", "18446744073709551617"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
}

TEST(Numbers, IntegersSurviveTextAndTheirShortestBytes) {
  Random random(1);
  for (int i = 0; i < 20000; ++i) {
    const int64_t value = static_cast<int64_t>(random.next()) >> random.below(64);
    ASSERT_EQ(Digits().of(value), std::to_string(value));
    ASSERT_EQ(parse_integer(std::to_string(value)), value);
    const size_t width = signed_width(value);
    ASSERT_EQ(load_signed(bytes_of(value).data(), width), value);
    ASSERT_TRUE(width == 1 || load_signed(bytes_of(value).data(), width - 1) != value);
  }
}

TEST(Numbers, Floats) {
  EXPECT_EQ(parse_long_double("1.5e2"), 150);
  EXPECT_EQ(parse_long_double("-inf"), -HUGE_VALL);
  for (const char* text : {"", " 1", "1 ", "nan", "1e5000", "1e-5000", "1,5"}) {
    EXPECT_EQ(parse_long_double(text), std::nullopt) << text;
  }
  EXPECT_EQ(format_long_double(100), "100");
  EXPECT_EQ(format_long_double(10.5L + 0.1L), "10.6");
  EXPECT_EQ(format_long_double(-1e-30L), "0");
}

TEST(Numbers, SizesForPeople) {
  EXPECT_EQ(format_bytes(1023), "1023B");
  EXPECT_EQ(format_bytes(1536), "1.50K");
  EXPECT_EQ(format_bytes(uint64_t{5} << 30), "5.00G");
}

TEST(Bytes, ShortCopiesAndComparisonsSeeEveryByte) {
  for (size_t size = 0; size < 70; ++size) {
    std::string original;
    while (original.size() < size) original += static_cast<char>('0' + original.size());
    std::string copy(size + 1, '!');
    EXPECT_EQ(copy_bytes(copy.data(), original), copy.data() + size);
    EXPECT_EQ(copy, original + "!");
    for (size_t i = 0; i < size; ++i) {
      ASSERT_TRUE(same_bytes(copy.data(), original.data(), size));
      ++copy[i];
      ASSERT_FALSE(same_bytes(copy.data(), original.data(), size)) << size << " " << i;
      --copy[i];
    }
  }
}

}  // namespace
}  // namespace pith
