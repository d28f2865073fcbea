#include "fixtures/local_server.h"

namespace pith::testing {
namespace {

class Blocking : public CommandTest {
 protected:
  // A new client that has sent `line` and got no reply.
  Client& block(std::string_view line) {
    Client& waiter = connect();
    EXPECT_EQ(run(waiter, line), "");
    return waiter;
  }
};

TEST_F(Blocking, FirstComeFirstServedEachInItsOwnShape) {
  Client& first = block("BRPOP other q q 0");
  Client& second = block("BLMPOP 0 1 q LEFT COUNT 2");
  Client& third = block("BLPOP q 0");
  EXPECT_EQ(info("blocked_clients"), 3);
  send(client, "RPUSH q a b c\nEXISTS q\n");
  EXPECT_EQ(replies(client), "3 0");
  EXPECT_EQ(replies(first), R"(["q", "c"])");
  EXPECT_EQ(replies(second), R"(["q", ["a", "b"]])");
  EXPECT_EQ(replies(third), "");
  EXPECT_EQ(info("total_blocking_keys"), 1);
}

TEST_F(Blocking, EarlierRepliesGoOutAndLaterRequestsWait) {
  Client& waiter = connect();
  send(waiter, "ECHO 1\nBLPOP q 0\nBLPOP q 0\nECHO");
  send(waiter, " 2\n");
  EXPECT_EQ(replies(waiter), "\"1\"");
  expect("RPUSH q a b => 2");
  EXPECT_EQ(replies(waiter), R"(["q", "a"] ["q", "b"] "2")");
}

TEST_F(Blocking, AClientWokenInItsOwnBatchKeepsItsOrder) {
  Client& waiter = connect();
  intake.receive(waiter, "BLPOP q 0\nECHO after\n");
  send(client, "RPUSH q a\n");
  EXPECT_EQ(replies(waiter), R"(["q", "a"] "after")");
}

TEST_F(Blocking, ATimeoutIsANullArrayAndNeverEarly) {
  Client& waiter = block("BLMOVE q r LEFT LEFT 0.25");
  expect("SET q x => OK");
  pass_time(250);
  EXPECT_EQ(take_output(waiter), "");
  pass_time(1);
  EXPECT_EQ(take_output(waiter), "*-1\r\n");
  EXPECT_EQ(run(waiter, "PING"), "PONG");
}

TEST_F(Blocking, OneThatHasGoneTakesNothing) {
  disconnect(block("BLPOP q 0"));
  const Client& killed = block("BLPOP q 0");
  send(client, "CLIENT KILL ID " + std::to_string(killed.id) + "\nRPUSH q a\nLLEN q\n");
  EXPECT_EQ(replies(client), "1 1 1");
  EXPECT_EQ(info("blocked_clients"), 0);
}

TEST_F(Blocking, ClientUnblock) {
  Client& first = block("BLPOP q 0");
  Client& second = block("BLPOP q 0");
  expect("CLIENT UNBLOCK 2 => 1\n CLIENT UNBLOCK 2 => 0\n CLIENT UNBLOCK 3 ERROR => 1");
  EXPECT_EQ(replies(first), "nil");
  EXPECT_EQ(replies(second), "-UNBLOCKED client unblocked via CLIENT UNBLOCK");
}

TEST_F(Blocking, KeysMayAppearByAnyWay) {
  for (const char* way :
       {"RPUSH t a\nRENAME t q\n", "SELECT 1\nRPUSH q a\nMOVE q 0\nSELECT 0\n",
        "SELECT 1\nRPUSH q a\nSELECT 0\nSWAPDB 1 0\n", "RPUSH t a\nCOPY t q\nDEL t\n"}) {
    Client& waiter = block("BLPOP q 0");
    send(client, way);
    EXPECT_EQ(replies(waiter), R"(["q", "a"])") << way;
  }
}

TEST_F(Blocking, AMoveWakesTheNextInAChainOrReportsAWrongType) {
  Client& last = block("BLPOP c 0");
  Client& wrong = block("BRPOPLPUSH b text 0");
  Client& middle = block("BRPOPLPUSH b c 0");
  block("BRPOPLPUSH a b 0");
  expect("SET text x => OK\n LPUSH a job => 1\n EXISTS a b c => 0");
  EXPECT_THAT(replies(wrong), ::testing::StartsWith("-WRONGTYPE"));
  EXPECT_EQ(replies(middle), "\"job\"");
  EXPECT_EQ(replies(last), R"(["c", "job"])");
}

}  // namespace
}  // namespace pith::testing
