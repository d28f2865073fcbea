#include <fmt/core.h>

#include "fixtures/local_server.h"

namespace pith::testing {
namespace {

using IntakeTest = CommandTest;

TEST_F(IntakeTest, PrefetchingNeverOutrunsEarlierCommands) {
  expect("MSET a 1 b 2 => OK");
  send(client,
       "GET a\nSELECT 1\nGET a\nSELECT 0\nRENAME a c\nGET a\nSET a 3\nGET a\nSWAPDB 0 1\nGET b\n"
       "SWAPDB 0 1\nAPPEND b 0123456789\nGET b\nFLUSHDB\nGET b\n");
  EXPECT_EQ(replies(client), R"("1" OK nil OK OK nil OK "3" OK nil OK 11 "20123456789" OK nil)");
}

TEST_F(IntakeTest, ABatchSpansClientsAndLongRequests) {
  Words mset = {"MSET"};
  Words mget = {"MGET"};
  Words values;
  for (int i = 0; i < 5000; ++i) {
    mset.insert(mset.end(), {fmt::format("key:{}", i), values.emplace_back(std::to_string(i))});
    mget.push_back(fmt::format("key:{}", i));
  }
  const std::string first = "SET n 0\n" + encode(mset) + "ECHO ha";
  intake.receive(client, first);
  std::vector<Client*> others;
  while (others.size() < 200) intake.receive(*others.emplace_back(&connect()), "INCR n\n");
  intake.finish();
  for (size_t i = 0; i < others.size(); ++i) ASSERT_EQ(replies(*others[i]), std::to_string(i + 1));
  send(client, "lf\n");
  EXPECT_EQ(replies(client), "OK OK \"half\"");
  EXPECT_EQ(call(mget).texts(), values);
}

TEST_F(IntakeTest, AnAnnouncedLengthTakesNoMemoryAndAnIdleClientNone) {
  const int64_t before = info("mem_clients_normal");
  Client& other = connect();
  send(other, "*2000000000\r\n$536870912\r\nabc");
  EXPECT_LT(other.input.footprint(), 64);
  disconnect(other);
  call({"SET", "a", std::string(1 << 20, 'x')});
  call({"GET", "a"});
  EXPECT_EQ(info("mem_clients_normal"), before);
}

TEST_F(IntakeTest, NothingRunsAfterQuitOrAProtocolError) {
  Client& other = connect();
  send(other, "SET a 1\n*1\r\nx\nSET a 2\n");
  EXPECT_EQ(replies(other), "OK -ERR Protocol error: expected '$', got 'x'");
  EXPECT_EQ(other.state, Client::State::kClosing);
  send(other, "SET a 3\n");
  send(connect(), "QUIT\nSET a 4\n");
  send(connect(), "POST / HTTP/1.1\r\nSET a 5\r\n");
  expect("GET a => \"1\"");
}

TEST_F(IntakeTest, ClientsAreDroppedAtTheirLimits) {
  expect(
      "CONFIG SET client-query-buffer-limit 1mb client-output-buffer-limit \"normal 2mb 1mb 5\" => "
      "OK");
  call({"SET", "big", std::string(600'000, 'x')});
  Client& writer = connect();
  send(writer, "*1\r\n$2000000\r\n");
  send(writer, std::string(1 << 20, 'x'));
  EXPECT_EQ(writer.state, Client::State::kDropped);

  Client& greedy = connect();
  send(greedy, "MGET big big big big big\nDEL big\n");
  EXPECT_EQ(greedy.state, Client::State::kDropped);

  Client& slow = connect();
  send(slow, "MGET big big\n");
  pass_time(0);
  pass_time(4900);
  EXPECT_EQ(slow.state, Client::State::kReady);
  pass_time(200);
  EXPECT_EQ(slow.state, Client::State::kDropped);
  EXPECT_EQ(info("client_output_buffer_limit_disconnections"), 2);
}

TEST_F(IntakeTest, OutputBeforeAuthIsCapped) {
  expect("CONFIG SET requirepass secret => OK");
  Client& stranger = connect();
  std::string pings;
  while (pings.size() < 20000) pings += "PING\n";
  send(stranger, pings);
  EXPECT_EQ(stranger.state, Client::State::kDropped);
}

TEST_F(IntakeTest, IdleClientsTimeOut) {
  expect("CONFIG SET timeout 10 => OK");
  const Client& idle = connect();
  pass_time(9000);
  expect("PING => PONG");
  pass_time(2000);
  EXPECT_EQ(idle.state, Client::State::kDropped);
  EXPECT_EQ(client.state, Client::State::kReady);
}

TEST_F(IntakeTest, APauseHoldsWritesInOrderAndStopsExpiry) {
  expect("SET brief 1 PX 10 => OK\n CLIENT PAUSE 1000 WRITE => OK");
  Client& other = connect();
  send(other, "ECHO 1\nSET a 1\nGET a\n*2\r\n$4\r\nECHO\r\n$1");
  send(other, "\r\n2\r\n");
  pass_time(500);
  EXPECT_EQ(replies(other), "\"1\"");
  expect("GET a => nil\n GET brief => nil\n RANDOMKEY => nil\n DBSIZE => 1");
  pass_time(500);
  EXPECT_EQ(replies(other), "OK \"1\" \"2\"");
  pass_time(0);
  expect("DBSIZE => 1");
}

}  // namespace
}  // namespace pith::testing
