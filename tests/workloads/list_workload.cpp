#include "workloads/workload.h"

namespace pith::testing {

Workload list_workload() {
  const std::string item = " < $item | $item | $item | $item | $integer > ";
  const std::string end = " < LEFT | RIGHT > ";
  return {
      "lists",
      {
          "< LPUSH | RPUSH > $key {" + item + "}",
          "< LPUSH | RPUSH | LPUSHX | RPUSHX > $key {" + item + "}",
          "< LPUSH | RPUSH > $key ( $bytes )",
          "< LPOP | RPOP > $key [ $count ]",
          "< LLEN $key | LINDEX $key $index | LRANGE $key $index $index | LRANGE $key $integer "
          "$integer >",
          "LSET $key $index < $bytes |" + item + ">",
          "LINSERT $key < BEFORE | AFTER >" + item + "< $bytes |" + item + ">",
          "LPOS $key" + item + "[ RANK $index ] [ COUNT $count ] [ MAXLEN $count ]",
          "LREM $key $index" + item,
          "LTRIM $key < $count | $index > < -1 | -2 | $index >",
          "< LMOVE $key $key" + end + end + "| RPOPLPUSH $key $key >",
          "LMPOP < 1 $key | 2 $key $key >" + end + "[ COUNT $count ]",
          "< BLPOP | BRPOP > ( $key ) 0.001",
          "< BLMOVE $key $key" + end + end + "| BRPOPLPUSH $key $key > 0.001",
          "BLMPOP 0.001 < 1 $key | 2 $key $key >" + end + "[ COUNT $count ]",
      },
      {{"item", one_of({"a", "b", "", "7", "007", "job:123456", std::string(130, 'x'), "-5000"})}},
      {"list-max-listpack-size", "5"},
      "list",
      [](const Caller& call, const std::string& key) {
        return encode(call({"LRANGE", key, "0", "-1"}).texts());
      }};
}

}  // namespace pith::testing
