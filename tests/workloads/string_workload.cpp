#include "workloads/workload.h"

namespace pith::testing {

Workload string_workload() {
  const std::string value = " < $bytes | $bytes | $integer | $float | same > ";
  const std::string times = " EX $seconds | PX $millis | EXAT $unix_seconds | PXAT $unix_millis ";
  const std::string comparisons = " IFEQ same | IFNE same | IFDEQ $digest | IFDNE $digest ";
  return {
      "strings",
      {
          "SET $key" + value,
          "SET $key" + value + "( NX | XX | GET | KEEPTTL |" + comparisons + "|" + times + ")",
          "SET $key same [ GET ] [" + comparisons + "]",
          "SETNX $key" + value,
          "SETEX $key $seconds" + value,
          "PSETEX $key $millis" + value,
          "GETSET $key" + value,
          "< MSET | MSETNX > ( $key" + value + ")",
          "MSETEX 2 $key" + value + "$key" + value + "[ ( NX | XX | KEEPTTL |" + times + ") ]",
          "< GET | GETDEL | STRLEN | DIGEST > $key",
          "GET $key",
          "MGET { $key }",
          "GETEX $key [ ( PERSIST |" + times + ") ]",
          "< GETRANGE | SUBSTR > $key < $index | $integer > < $index | $integer >",
          "SETRANGE $key < $count | $index | $far_byte >" + value,
          "APPEND $key" + value,
          "DELEX $key [" + comparisons + "]",
          "LCS $key $key [ ( LEN | IDX | WITHMATCHLEN | MINMATCHLEN $index ) ]",
          "< INCR | DECR > $key",
          "< INCRBY | DECRBY > $key $integer",
          "INCRBYFLOAT $key < $float | $integer >",
          "SET $key < $integer | $float >",
          "INCREX $key [ BYINT $integer ] [ LBOUND $integer ] [ UBOUND $integer ] [ SATURATE ] [ " +
              times + "| PERSIST ] [ ENX ]",
          "INCREX $key BYFLOAT $float [ LBOUND $float ] [ UBOUND $float ] [ SATURATE ] [ " + times +
              "]",
          "INCREX $key ( BYINT $integer | BYFLOAT $float | UBOUND $float | ENX | PERSIST | EX "
          "$seconds )",
      },
      {
          {"float", one_of({"1.5", "-0.25", "3.0", "1e3", "-1e-20", "0.1", "1e30", "inf", "-inf",
                            "0x10", "1e4932", "-1e4932", "1e5000", "1e-5000", "-0", ".5", "5."})},
          {"far_byte", [](Random& random) { return number_between(random, 0, 100'000); }},
          // The first two are the digest of "same".
          {"digest", one_of({"877f0f22d94aaf10", "877F0F22D94AAF10", "0123456789abcdef", "short"})},
      }};
}

}  // namespace pith::testing
