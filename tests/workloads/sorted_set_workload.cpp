#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "workloads/workload.h"

namespace pith::testing {
namespace {

std::string any_score(Random& random) {
  static const auto kOdd =
      one_of({"inf", "-inf", "+inf", "-0", "0.1", "1e23", "5e18", "4611686018427387904", "1e-7",
              "5e-324", "1.7976931348623157e308", "0x10", ".5", "-1.5e-5"});
  switch (random.below(12)) {
    case 0: return kOdd(random);
    case 1: return fmt::format("{}", static_cast<double>(random.next() >> 11) / 1e12);
    case 2: {
      const auto any = std::bit_cast<double>(random.next());
      return std::isnan(any) ? "0" : fmt::format("{}", any);
    }
    case 3: return number_between(random, -20, 20) + ".25";
    case 4:
    case 5: return number_between(random, -1000, 100'000);
    default: return number_between(random, -3, 8);
  }
}

std::string any_member(Random& random) {
  static const auto kOdd = one_of({"", "007", "-0", "-7", "\xff", std::string("p\0", 2)});
  static const auto kLong =
      one_of({std::string(64, 'x'), std::string(65, 'x'), "player:" + std::string(300, 'y')});
  static const auto kPrefix = one_of({"player:", "player:", "p", ""});
  if (random.below(40) == 0) return random.below(4) == 0 ? kLong(random) : kOdd(random);
  return kPrefix(random) + number_between(random, 0, random.below(2) == 0 ? 6 : 150);
}

std::string any_score_bound(Random& random) {
  if (random.below(5) == 0) return random.below(2) == 0 ? "-inf" : "+inf";
  return (random.below(3) == 0 ? "(" : "") + any_score(random);
}

std::string any_name_bound(Random& random) {
  if (random.below(3) == 0) return random.below(2) == 0 ? "-" : "+";
  return (random.below(2) == 0 ? "(" : "[") + any_member(random);
}

}  // namespace

Workload sorted_set_workload() {
  const std::string limit = " [ LIMIT < $count | $index > < $count | $index > ] ";
  const std::string scores = " $key $score_bound $score_bound ";
  const std::string names = " $key $name_bound $name_bound ";
  const std::string keys =
      " < 1 $key | 2 $key $key | 3 $key $key $key | 5 $key $key $key $key $key > ";
  const std::string weighted =
      " < 1 $key [ WEIGHTS $score ] | 2 $key $key [ WEIGHTS $score $score ] | 3 $key $key $key "
      "[ WEIGHTS $score 0 $score ] > [ AGGREGATE < SUM | MIN | MAX | COUNT > ] ";
  const std::string range =
      " < $key $index $index |" + scores + "BYSCORE" + limit + "|" + names + "BYLEX" + limit + "> ";
  return {
      "sorted_set",
      {
          "ZADD $key { $score $ranked }",
          "ZADD $key { $score $ranked }",
          "ZADD $key { $score $ranked }",
          "ZADD $key { 0 $ranked }",
          "ZADD $key [ NX | XX ] [ GT | LT ] [ CH ] { $score $ranked }",
          "ZADD $key [ NX | XX ] [ GT | LT ] INCR $score $ranked",
          "ZINCRBY $key $score $ranked",
          "< ZREM | ZMSCORE > $key { $ranked }",
          "< ZCARD $key | DEL $key | SADD $key { $ranked } | ZSCORE $key $ranked >",
          "< ZRANK | ZREVRANK > $key $ranked [ WITHSCORE ]",
          "ZRANDMEMBER $key [ $index [ WITHSCORES ] ]",
          "ZSCAN $key 0 [ MATCH < * | player:* | *1 > ] [ COUNT $count ]",
          "ZRANGE" + range + "[ REV ] [ WITHSCORES ]",
          "ZRANGESTORE $key" + range + "[ REV ]",
          "ZREVRANGE $key $index $index [ WITHSCORES ]",
          "< ZRANGEBYSCORE | ZREVRANGEBYSCORE >" + scores + "[ WITHSCORES ]" + limit,
          "< ZRANGEBYLEX | ZREVRANGEBYLEX >" + names + limit,
          "< ZCOUNT" + scores + "| ZLEXCOUNT" + names + ">",
          "< ZREMRANGEBYRANK $key $index $index | ZREMRANGEBYSCORE" + scores + "| ZREMRANGEBYLEX" +
              names + ">",
          "< ZPOPMIN | ZPOPMAX > $key [ $count ]",
          "< BZPOPMIN | BZPOPMAX > ( $key ) 0.001",
          "< ZMPOP | BZMPOP 0.001 >" + keys + "< MIN | MAX > [ COUNT $count ]",
          "< ZUNION | ZINTER >" + weighted + "[ WITHSCORES ]",
          "< ZUNIONSTORE | ZINTERSTORE > $key" + weighted,
          "ZUNIONSTORE $key 1 $key WEIGHTS 0",
          "< ZDIFF" + keys + "[ WITHSCORES ] | ZDIFFSTORE $key" + keys + ">",
          "ZINTERCARD" + keys + "[ LIMIT $count ]",
      },
      {{"score", any_score},
       {"ranked", any_member},
       {"score_bound", any_score_bound},
       {"name_bound", any_name_bound}},
      {"zset-max-listpack-entries", "4", "zset-max-listpack-value", "8"},
      "zset",
      [](const Caller& call, const std::string& key) {
        std::string text;
        for (const Reply& item : call({"ZRANGE", key, "0", "-1", "WITHSCORES"}).elements) {
          for (const std::string& word : item.is_aggregate() ? item.texts() : Words{item.text}) {
            text.append(word).append(" ");
          }
        }
        return text;
      }};
}

}  // namespace pith::testing
