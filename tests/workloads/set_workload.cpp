#include "workloads/workload.h"

namespace pith::testing {
namespace {

std::string any_id(Random& random) {
  switch (random.below(4)) {
    case 0: return number_between(random, -5, 20);
    case 1: return number_between(random, 0, 1500);
    case 2: return std::to_string(random.below(400) * 50'000);
    default: return std::to_string(static_cast<int64_t>(Random(random.below(300)).next()));
  }
}

std::string any_word(Random& random) {
  static const auto kOdd =
      one_of({"", "007", "-0", "+1", "1.0", "9223372036854775808", std::string(64, 'x'),
              std::string(65, 'x'), std::string(300, 'y')});
  if (random.below(60) == 0) return kOdd(random);
  return (random.below(2) == 0 ? "tag:" : "w") +
         number_between(random, 0, random.below(2) == 0 ? 8 : 400);
}

}  // namespace

Workload set_workload() {
  const std::string member = " < $id | $word > ";
  return {"sets",
          {
              "SADD $key { $id }",
              "SADD $key { $id }",
              "SADD $key { $word }",
              "SADD $key {" + member + "}",
              "SREM $key {" + member + "}",
              "SMOVE $key $key" + member,
              "SISMEMBER $key" + member,
              "SMISMEMBER $key {" + member + "}",
              "< SCARD | SMEMBERS | DEL > $key",
              "SPOP $key [ $count ]",
              "SRANDMEMBER $key [ $index ]",
              "SSCAN $key 0 [ MATCH < * | tag:* | *1 | -?* | w[0-3]* > ] [ COUNT $count ]",
              "< SINTER | SUNION | SDIFF > ( $key )",
              "< SINTERSTORE | SUNIONSTORE | SDIFFSTORE > $key ( $key )",
              "SINTERCARD < 1 $key | 2 $key $key | 3 $key $key $key > [ LIMIT $count ]",
          },
          {{"id", any_id}, {"word", any_word}},
          {"set-max-intset-entries", "6", "set-max-listpack-entries", "4", "set-max-listpack-value",
           "8"}};
}

}  // namespace pith::testing
