#include <algorithm>

#include "workloads/workload.h"

namespace pith::testing {
namespace {

std::string any_field(Random& random) {
  static const auto kCommon = one_of({"name", "age", "city", "7"});
  static const auto kOdd =
      one_of({"", "007", "-0", "fields", "nx", "-9223372036854775808", std::string(64, 'f'),
              std::string(65, 'f'), std::string(300, 'g')});
  if (random.below(100) == 0) return kOdd(random);
  return kCommon(random);
}

std::string wide_field(Random& random) {
  if (random.below(3) == 0) return any_field(random);
  return (random.below(8) == 0 ? "" : "item:") +
         number_between(random, 0, random.below(4) == 0 ? 6 : 3000);
}

std::string short_value(Random& random) {
  static const auto kOdd = one_of({"", "1.5", "1e3", " 1", "01", "inf", "9223372036854775807",
                                   "-9223372036854775808", std::string(64, 'v')});
  switch (random.below(8)) {
    case 0: return kOdd(random);
    case 1:
    case 2: return std::string(1 + random.below(12), 'v');
    default: return number_between(random, -20, random.below(2) == 0 ? 130 : 100'000);
  }
}

// FIELDS with one, two, three or twelve of `item`.
std::string listed(const std::string& item) {
  std::string pattern = " FIELDS <";
  for (const int count : {1, 1, 2, 3, 12}) {
    pattern += " " + std::to_string(count);
    for (int i = 0; i < count; ++i) pattern += item;
    pattern += count == 12 ? " > " : " |";
  }
  return pattern;
}

std::string contents(const Caller& call, const std::string& key) {
  // Servers' clocks differ a little, so only the day of a deadline counts here.
  constexpr int64_t kDay = 86'400'000;
  const Words pairs = call({"HGETALL", key}).texts();
  Words request = {"HPEXPIRETIME", key, "FIELDS", std::to_string(pairs.size() / 2)};
  for (size_t i = 0; i < pairs.size(); i += 2) request.push_back(pairs[i]);
  const Reply deadlines = call(request);
  Words fields;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const int64_t day = deadlines.elements.at(i / 2).integer() / kDay;
    fields.push_back(encode({pairs[i], pairs[i + 1], std::to_string(day)}));
  }
  std::sort(fields.begin(), fields.end());
  return encode(fields);
}

}  // namespace

Workload hash_workload() {
  const std::string field = " < $hash_field | $hash_field | $hash_wide_field > ";
  const std::string fields = listed(field);
  const std::string pairs = listed(field + "$hash_value");
  const std::string condition = " [ < NX | XX | GT | LT > ] ";
  const std::string times =
      " EX $seconds | PX $millis | EXAT $unix_seconds | PXAT $unix_millis | PXAT $hash_same_time ";
  return {"hash",
          {
              "HSET $key ( $hash_field $hash_value )",
              "HSET $key name $hash_value age $hash_value city $hash_value",
              "< HSET | HMSET > $key { $hash_wide_field $hash_value }",
              "< HSET | HSETNX > $key" + field + "< $hash_value | $hash_value | $bytes >",
              "HDEL $key {" + field + "}",
              "< HGET | HEXISTS | HSTRLEN > $key" + field,
              "HMGET $key {" + field + "}",
              "< HLEN | HGETALL | HKEYS | HVALS > $key",
              "< HGETALL | DEL > $key",
              "HINCRBY $key" + field + "$integer",
              "HINCRBYFLOAT $key" + field + "< $integer | $hash_float >",
              "HRANDFIELD $key [ $index [ WITHVALUES ] ]",
              "HSCAN $key 0 [ MATCH < * | item:* | *1 | ?a* > ] [ COUNT $count ] [ NOVALUES ]",
              "< HEXPIRE $key $seconds | HPEXPIRE $key $millis >" + condition + fields,
              "< HEXPIREAT $key $unix_seconds | HPEXPIREAT $key < $unix_millis | "
              "$hash_same_time > > <" +
                  condition + fields + "|" + condition + fields + condition + ">",
              "< HTTL | HPTTL | HEXPIRETIME | HPEXPIRETIME > $key" + fields,
              "< HPERSIST | HGETDEL > $key" + fields,
              "HGETEX $key [ <" + times + "| PERSIST > ]" + fields + "< | | | | PERSIST >",
              "HSETEX $key [ < FNX | FXX > ] [ <" + times + "| KEEPTTL > ]" + pairs +
                  "< | | | | | FXX | KEEPTTL >",
          },
          {{"hash_field", any_field},
           {"hash_wide_field", wide_field},
           {"hash_value", short_value},
           {"hash_float", one_of({"0.1", "-2.5", "1e17", "1e70", "3e-20", "inf", "0x10"})},
           {"hash_same_time",
            one_of({"5000000000000", "5000000000001", "70368744177663", "70368744177664", "0"})}},
          {"hash-max-listpack-entries", "4", "hash-max-listpack-value", "10"},
          "hash",
          contents};
}

}  // namespace pith::testing
