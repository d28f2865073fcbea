#include "fixtures/local_server.h"

namespace pith::testing {
namespace {

using SortedSetCommands = CommandTest;

TEST_F(SortedSetCommands, AddUnderConditions) {
  expect(R"(
      ZADD z XX 1 a => 0
      EXISTS z => 0
      ZADD z 1 a 2 b => 2
      ZADD z NX 9 a 3 c => 1
      ZADD z GT CH 0 a 2.5 b => 1
      ZADD z LT INCR 1 a => nil
      ZADD z 7 d x e => -ERR value is not a valid float
      ZINCRBY z inf c => "inf"
      ZINCRBY z -inf c => -ERR resulting score is not a number (NaN)
      ZMSCORE z a b c d => ["1", "2.5", "inf", nil]
      ZREVRANK z a WITHSCORE => [2, "1"]
      ZREM z a b c d => 3
      EXISTS z => 0)");
}

TEST_F(SortedSetCommands, RangesAreTheSameInBothEncodings) {
  for (const std::string entries : {"128", "0"}) {
    ASSERT_EQ(run("CONFIG SET zset-max-listpack-entries " + entries), "OK");
    expect(R"(
        ZADD z 1 a 2 b 2 c 4 d => 4
        ZRANGE z -2 99 WITHSCORES => ["c", "2", "d", "4"]
        ZRANGE z 0 1 REV => ["d", "c"]
        ZRANGE z (4 -inf BYSCORE REV LIMIT 1 5 => ["b", "a"]
        ZRANGEBYSCORE z 1 4 LIMIT -1 1 => []
        ZCOUNT z (1 2 => 2
        ZCOUNT z 3 2 => 0
        ZRANGESTORE part z 2 2 BYSCORE => 2
        ZRANGEBYLEX part (b + => ["c"]
        ZREMRANGEBYLEX part - [b => 1
        ZREMRANGEBYSCORE z 2 (4 => 2)");
    EXPECT_EQ(call({"OBJECT", "ENCODING", "z"}).text, entries == "0" ? "skiplist" : "listpack");
    expect("ZREMRANGEBYRANK z 0 -1 => 2\n EXISTS z => 0");
  }
}

TEST_F(SortedSetCommands, WholeScoresOfEveryLengthComeBack) {
  Random random(1);
  for (int64_t power = 1; power <= 1'000'000'000'000'000; power *= 10) {
    for (int i = 0; i < 100; ++i) {
      const int64_t any = power + static_cast<int64_t>(random.below(8 * power));
      const std::string score = std::to_string(i < 2 ? power - i : any);
      call({"ZADD", "z", score, "a"});
      ASSERT_EQ(call({"ZSCORE", "z", "a"}).text, score);
    }
  }
}

TEST_F(SortedSetCommands, CombineWithSetsAndWeights) {
  expect(R"(
      ZADD z 1 a 5 7 => 2
      SADD s 7 q => 2
      ZUNION 3 z s none WEIGHTS 2 3 4 WITHSCORES => ["a", "2", "q", "3", "7", "13"]
      ZUNION 2 z s AGGREGATE COUNT WITHSCORES => ["a", "1", "q", "1", "7", "2"]
      ZINTER 2 z s AGGREGATE MIN WITHSCORES => ["7", "1"]
      ZINTER 2 z z WEIGHTS inf -inf WITHSCORES => ["7", "0", "a", "0"]
      ZINTERCARD 2 z z LIMIT 1 => 1
      ZDIFF 2 s z => ["q"]
      ZDIFFSTORE z 2 z z => 0
      EXISTS z => 0)");
}

TEST_F(SortedSetCommands, WaitersAreServedInTurnWithTheirOwnOptions) {
  Client& first = connect();
  Client& gone = connect();
  Client& second = connect();
  Client& third = connect();
  EXPECT_EQ(run(first, "BZPOPMAX other z 0"), "");
  EXPECT_EQ(run(gone, "BZPOPMIN z 0"), "");
  EXPECT_EQ(run(second, "BZMPOP 0 1 z MIN COUNT 5"), "");
  EXPECT_EQ(run(third, "BZPOPMIN z 1.5"), "");
  disconnect(gone);

  EXPECT_EQ(run("ZADD z 1 a 2 b 3 c"), "3");
  EXPECT_EQ(replies(first), R"(["z", "c", "3"])");
  EXPECT_EQ(replies(second), R"(["z", [["a", "1"], ["b", "2"]]])");
  EXPECT_EQ(run("EXISTS z"), "0");
  pass_time(1400);
  EXPECT_EQ(replies(third), "");
  pass_time(200);
  EXPECT_EQ(replies(third), "nil");
}

TEST_F(SortedSetCommands, AStoredResultWakesAWaiterButAnotherTypeDoesNot) {
  Client& waiter = connect();
  EXPECT_EQ(run(waiter, "BZPOPMIN z 0"), "");
  EXPECT_EQ(run("SADD z a"), "1");
  EXPECT_EQ(replies(waiter), "");
  EXPECT_EQ(run("ZUNIONSTORE z 1 z"), "1");
  EXPECT_EQ(replies(waiter), R"(["z", "a", "1"])");
}

}  // namespace
}  // namespace pith::testing
