#include <fmt/core.h>

#include <map>
#include <set>

#include "fixtures/local_server.h"

namespace pith::testing {
namespace {

class SetCommands : public CommandTest {
 protected:
  using Members = std::set<std::string>;

  void add(const std::string& key, const Members& members) {
    Words request = {"SADD", key};
    request.insert(request.end(), members.begin(), members.end());
    call(request);
  }

  // Ids of every size, and words.
  Members random_members(size_t count) {
    Members members;
    while (members.size() < count) {
      const uint64_t n = random_.below(9000);
      const std::array texts = {std::to_string(n), fmt::format("-{}", n + 1),
                                fmt::format("user:{}", n),
                                std::to_string(static_cast<int64_t>(Random(n).next())),
                                std::to_string((uint64_t{1} << 60) + n * 100)};
      members.insert(texts.at(random_.below(texts.size())));
    }
    return members;
  }

  Members members_of(const Words& request) {
    const Words texts = call(request).texts();
    return {texts.begin(), texts.end()};
  }

  Random random_{1};
};

TEST_F(SetCommands, EncodingsChangeAtTheThresholdsAndNeverBack) {
  expect(R"(
    CONFIG SET set-max-intset-entries 3 set-max-listpack-entries 3 => OK
    SADD s 3 1 => 2
    OBJECT ENCODING s => "intset"
    SADD s 01 => 1
    OBJECT ENCODING s => "listpack"
    SMEMBERS s => ["1", "3", "01"]
    SADD s 2 => 1
    SREM s 01 3 2 => 3
    OBJECT ENCODING s => "hashtable"
    SREM s 1 => 1
    EXISTS s => 0)");
}

TEST_F(SetCommands, AWordAmongIdsConvertsNothing) {
  Members ids;
  while (ids.size() < 50000) ids.insert(std::to_string(ids.size()));
  add("s", ids);
  const int64_t before = call({"MEMORY", "USAGE", "s"}).integer();
  expect("SADD s word => 1");
  EXPECT_LT(before, 9000);
  EXPECT_LT(call({"MEMORY", "USAGE", "s"}).integer(), before + 100);
}

TEST_F(SetCommands, AlgebraOnLargeSetsAgreesWithAModel) {
  const Members a = random_members(20000);
  for (const size_t size : {50, 1500, 20000}) {
    const Members b = random_members(size);
    call({"DEL", "a", "b"});
    add("a", a);
    add("b", b);
    Members both;
    Members only_a;
    for (const std::string& member : a) (b.contains(member) ? both : only_a).insert(member);
    Members either = only_a;
    either.insert(b.begin(), b.end());
    EXPECT_TRUE(members_of({"SINTER", "a", "b", "a"}) == both);
    EXPECT_EQ(call({"SINTERCARD", "2", "a", "b"}).integer(), both.size());
    EXPECT_TRUE(members_of({"SDIFF", "a", "b"}) == only_a);
    EXPECT_TRUE(members_of({"SUNION", "b", "a", "b"}) == either);
    call({"SINTERSTORE", "a", "a", "b"});
    EXPECT_TRUE(members_of({"SMEMBERS", "a"}) == both);
  }
}

TEST_F(SetCommands, AScanFindsEveryMemberWithCursorsThatFitADouble) {
  const Members members = random_members(8000);
  add("s", members);
  Members found;
  std::string cursor = "0";
  do {
    const Reply reply = call({"SSCAN", "s", cursor});
    cursor = reply.elements.at(0).text;
    ASSERT_LT(std::stoull(cursor), uint64_t{1} << 53);
    ASSERT_LT(reply.elements.at(1).elements.size(), 150);
    for (const std::string& member : reply.elements[1].texts()) found.insert(member);
    add("s", {fmt::format("new:{}", found.size())});
  } while (cursor != "0");
  EXPECT_TRUE(std::includes(found.begin(), found.end(), members.begin(), members.end()));
}

TEST_F(SetCommands, RandomMembersAreEvenlyChosen) {
  add("s", random_members(600));
  std::map<std::string, int> times;
  for (const std::string& member : call({"SRANDMEMBER", "s", "-60000"}).texts()) ++times[member];
  EXPECT_EQ(times.size(), 600);
  for (const auto& [member, count] : times) EXPECT_NEAR(count, 100, 50) << member;
  expect("SRANDMEMBER s -9223372036854775807 => -ERR value is out of range");
}

}  // namespace
}  // namespace pith::testing
