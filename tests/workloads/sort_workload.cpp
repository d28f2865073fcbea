#include "workloads/workload.h"

namespace pith::testing {

// Redis leaves the order of ties open for BY with ALPHA, so those two do not come together.
Workload sort_workload() {
  const std::string others =
      " DESC | ASC | LIMIT $index $index | GET $lookup | GET # | STORE $key ";
  return {"sorting",
          {
              "< SORT | SORT_RO > $key [ ( ALPHA |" + others + ") ]",
              "SORT $key [ ALPHA ] [ (" + others + ") ]",
              "SORT $key BY < $lookup | nosort > [ (" + others + ") ]",
              "< RPUSH | SADD > $key ( $sortable ) [ { $index } ]",
              "ZADD $key ( $index $sortable )",
              "< SET $key $sortable | HSET $key f $sortable | DEL $key | DEL $key >",
          },
          {{"sortable", one_of({"1", "2", "1", "2", "1.0", "-3.5", "1e2", "inf", "a", "b", "c"})},
           {"lookup", one_of({"*", "user:*", "*->f", "user:*->f", "user:*->", "none:*"})}}};
}

}  // namespace pith::testing
