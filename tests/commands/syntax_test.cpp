#include "pith/commands/syntax.h"

#include <gtest/gtest.h>

namespace pith {
namespace {

TEST(Syntax, KeywordsTakeWhatFollowsThem) {
  const auto arguments =
      parse_syntax("key [EX seconds:int | PERSIST] [GET a b]... <field value>...");
  ASSERT_EQ(arguments.size(), 4);
  EXPECT_EQ(arguments[0].type, "key");
  EXPECT_EQ(arguments[1].type, "oneof");
  EXPECT_TRUE(arguments[1].optional);
  EXPECT_EQ(arguments[1].arguments.at(0).token, "EX");
  EXPECT_EQ(arguments[1].arguments.at(0).type, "integer");
  EXPECT_EQ(arguments[1].arguments.at(1).type, "pure-token");
  EXPECT_TRUE(arguments[2].repeats_token);
  EXPECT_EQ(arguments[3].type, "block");
  EXPECT_TRUE(arguments[3].multiple && !arguments[3].optional);
}

TEST(Syntax, UsageLeavesOutTheTypes) {
  EXPECT_EQ(usage("X", "a:key [N count:int] b:float..."), "X a [N count] b...");
  EXPECT_EQ(usage("X", ""), "X");
}

}  // namespace
}  // namespace pith
