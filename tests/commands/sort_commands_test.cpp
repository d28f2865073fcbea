#include "fixtures/local_server.h"

namespace pith::testing {
namespace {

using SortCommands = CommandTest;

TEST_F(SortCommands, SortsByItemsKeysAndFields) {
  expect(R"(
    RPUSH ids 10 9 2 => 3
    MSET rank:10 1 rank:9 3 => OK
    HSET user:10 name zoe => 1
    HSET user:2 name al => 1
    SORT ids => ["2", "9", "10"]
    SORT ids ALPHA LIMIT 0 2 => ["10", "2"]
    SORT ids BY rank:* DESC => ["9", "10", "2"]
    SORT ids BY user:*->name ALPHA GET # GET user:*->name => ["9", nil, "2", "al", "10", "zoe"]
    SORT ids BY nosort DESC GET rank:* STORE ids => 3
    LRANGE ids 0 -1 => ["", "3", "1"]
    SORT ids => -ERR One or more scores can't be converted into double
    SORT none STORE ids => 0
    EXISTS ids => 0)");
}

}  // namespace
}  // namespace pith::testing
