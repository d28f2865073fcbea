#include "fixtures/local_server.h"

namespace pith::testing {
namespace {

using StringCommands = CommandTest;

TEST_F(StringCommands, SetAndItsConditions) {
  expect(R"(
    SET a 1 XX => nil
    SET a 1 NX EX 100 => OK
    SET a 2 IFEQ 0 => nil
    SET a 2 IFEQ 1 KEEPTTL GET => "1"
    TTL a => 100
    SET a hello => OK
    TTL a => -1
    DIGEST a => "9555e8555c62dcfd"
    SET a x IFDEQ short GET => -ERR must be exactly 16 hexadecimal characters
    DELEX a IFDEQ 9555E8555C62DCFD => 1
    SADD s x => 1
    SET s x IFEQ x NX => nil
    MSETEX 2 a 1 b 2 NX PX 5 => 1
    MSETNX b 3 c 3 => 0
    MGET a b c => ["1", "2", nil]
    SET a 1 EX 9223372036854775807 => -ERR invalid expire time in 'set' command)");
}

TEST_F(StringCommands, Counters) {
  expect(R"(
    INCRBY n 9223372036854775807 => 9223372036854775807
    INCR n => -ERR increment or decrement would overflow
    APPEND n 0 => 20
    DECR n => -ERR value is not an integer or out of range
    INCRBYFLOAT f 10.5 => "10.5"
    INCRBYFLOAT f 0.1 => "10.6"
    INCREX r BYINT 5 UBOUND 3 EX 10 => [0, 0]
    EXISTS r => 0
    INCREX r BYINT 5 UBOUND 3 SATURATE EX 10 => [3, 3]
    INCREX r EX 99 ENX => [4, 1]
    TTL r => 10)");
}

TEST_F(StringCommands, CommonSubsequence) {
  expect(R"(
    MSET a ohmytext b mynewtext => OK
    LCS a b => "mytext"
    LCS a b IDX MINMATCHLEN 4 WITHMATCHLEN => ["matches", [[[4, 7], [5, 8], 4]], "len", 6]
    SETBIT a 4000000000 1 => 0
    LCS a b => -ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len)");
}

TEST_F(StringCommands, AFarBitTakesLittleAndIsStillAPlainString) {
  expect("SETBIT k 999999999 1 => 0");
  EXPECT_LT(call({"MEMORY", "USAGE", "k"}).integer(), 200);
  expect(R"(
    STRLEN k => 125000000
    APPEND k AB => 125000002
    GETRANGE k -4 -1 => "\x00\x01AB"
    SETBIT j 7 1 => 0
    BITOP OR both k j => 125000002
    BITCOUNT both => 6
    BITPOS both 1 1 => 999999999
    BITFIELD both GET u16 999999992 => [321]
    OBJECT ENCODING both => "raw")");
  const std::string bytes = call({"GET", "k"}).text;
  EXPECT_EQ(bytes.substr(bytes.find_first_not_of('\0')), "\1AB");
  EXPECT_EQ(call({"SET", "copy", bytes}).show(), "OK");
  for (const char* key : {"k", "both", "copy"})
    EXPECT_LT(call({"MEMORY", "USAGE", key}).integer(), 250);
}

TEST_F(StringCommands, ASaturatedFieldTakesTheNearestValue) {
  expect("BITFIELD k OVERFLOW SAT SET i8 0 -9223372036854775808 GET i8 0 => [0, -128]");
}

}  // namespace
}  // namespace pith::testing
