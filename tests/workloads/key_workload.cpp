#include "workloads/workload.h"

namespace pith::testing {

Workload key_workload() {
  const std::string conditions = " [ ( NX | XX | GT | LT ) ]";
  return {"keys",
          {
              "< DEL | UNLINK | EXISTS | TOUCH > ( $key )",
              "< TYPE | PERSIST | TTL | PTTL | EXPIRETIME | PEXPIRETIME > $key",
              "< RENAME | RENAMENX > $key $key",
              "COPY $key $key [ DB $database ] [ REPLACE ]",
              "MOVE $key $database",
              "< EXPIRE $key $seconds | PEXPIRE $key $millis >" + conditions,
              "< EXPIREAT $key $unix_seconds | PEXPIREAT $key $unix_millis >" + conditions,
              "OBJECT < ENCODING | REFCOUNT | IDLETIME | FREQ | UNKNOWN > $key",
              "MEMORY USAGE $key [ SAMPLES $index ]",
              "< KEYS $glob | RANDOMKEY | DBSIZE | PING [ $bytes ] | ECHO $bytes | UNKNOWN ( "
              "$bytes ) >",
              "SCAN 0 [ MATCH $glob ] [ COUNT $count ] [ TYPE < string | SET | none > ]",
              "< SELECT $database | SWAPDB $database $database | SELECT 0 | SELECT 0 | "
              "< FLUSHDB | FLUSHALL | DBSIZE | DBSIZE > [ SYNC | ASYNC ] >",
          },
          {
              {"database", one_of({"0", "0", "1", "1", "16", "-1"})},
              {"glob",
               one_of({"*", "?", "user:*", "*:[12]", "[^a]", "[c-a]", "\\a", "*e*e*", "[a", ""})},
          }};
}

}  // namespace pith::testing
