#include "fixtures/local_server.h"

namespace pith::testing {
namespace {

using HyperLogLogCommands = CommandTest;

TEST_F(HyperLogLogCommands, CountAndMerge) {
  expect(R"(
    PFADD mon a b c a => 1
    PFADD mon c => 0
    PFDEBUG DECODE mon => "Z:8436 v:1,1 Z:4274 v:2,1 Z:3068 v:1,1 Z:603"
    PFADD tue c d => 1
    PFDEBUG TODENSE tue => 1
    PFCOUNT mon tue none => 4
    PFMERGE week mon tue => OK
    PFDEBUG ENCODING week => dense
    PFCOUNT week => 4
    SET text hello => OK
    PFCOUNT text => -WRONGTYPE Key is not a valid HyperLogLog string value.
    APPEND mon x => 28
    PFCOUNT mon => -INVALIDOBJ Corrupted HLL object detected
    PFSELFTEST => OK)");
  call({"SET", "copy", call({"GET", "week"}).text});
  expect("PFADD copy e => 1\n PFCOUNT copy => 5");
}

TEST_F(HyperLogLogCommands, ADamagedOneIsAnErrorThatChangesNothing) {
  Random random(1);
  for (int i = 0; i < 300; ++i) call({"PFADD", "good", std::to_string(i)});
  const std::string good = call({"GET", "good"}).text;
  int errors = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string bytes =
        good.substr(0, random.below(4) == 0 ? 1 + random.below(good.size()) : good.size());
    bytes[random.below(bytes.size())] = static_cast<char>(random.next());
    call({"SET", "bad", bytes});
    const std::array<Words, 5> requests = {{{"PFADD", "bad", std::to_string(random.next())},
                                            {"PFADD", "bad", "x", "y", "z"},
                                            {"PFCOUNT", "bad"},
                                            {"PFMERGE", "bad", "good"},
                                            {"PFDEBUG", "GETREG", "bad"}}};
    if (!call(requests.at(random.below(requests.size()))).is_error()) continue;
    ++errors;
    ASSERT_EQ(call({"GET", "bad"}).text, bytes);
  }
  EXPECT_GT(errors, 500);
}

}  // namespace
}  // namespace pith::testing
