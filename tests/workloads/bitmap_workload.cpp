#include <fmt/core.h>

#include "workloads/workload.h"

namespace pith::testing {
namespace {

// Near the start, near the edge of a window, or anywhere in a few dozen windows.
std::string any_offset(Random& random) {
  switch (random.below(4)) {
    case 0: return number_between(random, 0, 70);
    case 1: return number_between(random, 0, 12'000);
    case 2: return std::to_string(65536 * (1 + random.below(3)) - 70 + random.below(140));
    default: return number_between(random, 0, 2'000'000);
  }
}

std::string any_place(Random& random) {
  const int64_t reach = std::array{3, 20, 2000, 30'000, 300'000, 2'100'000}.at(random.below(6));
  return number_between(random, -reach, reach);
}

}  // namespace

Workload bitmap_workload() {
  const std::string field = " $field < $offset | $nth_field > ";
  return {"bitmaps",
          {
              "SETBIT $key $offset 1",
              "SETBIT $key $offset < 0 | 1 >",
              "GETBIT $key $offset",
              "BITCOUNT $key",
              "BITCOUNT $key $place $place [ BYTE | BIT ]",
              "BITPOS $key < 0 | 1 > [ $place [ $place [ BYTE | BIT ] ] ]",
              "BITPOS $key < 0 | 1 > $place $place BIT",
              "BITOP < AND | OR | XOR | ONE | DIFF | DIFF1 | ANDOR > $key ( $key ) [ ( $key ) ]",
              "BITOP < AND | OR | XOR | ONE | DIFF | DIFF1 | ANDOR | NOT > $key $key [ $key ]",
              "BITFIELD $key { GET" + field + "| SET" + field + "$integer | INCRBY" + field +
                  "$integer | OVERFLOW < WRAP | SAT | FAIL > }",
              "BITFIELD $key OVERFLOW < WRAP | SAT | FAIL > ( < SET | INCRBY > $field 0 $integer )",
              "BITFIELD_RO $key ( GET" + field + ") [ [ SET u8 0 1 ] ]",
              "SETRANGE $key $byte < $bytes | $ones >",
              "APPEND $key $bytes",
              "SET $key < $bytes | $integer >",
              "GETRANGE $key $place $place",
              "< STRLEN | DIGEST | DEL > $key",
          },
          {
              {"offset", any_offset},
              {"place", any_place},
              {"byte", [](Random& random) { return number_between(random, 0, 250'000); }},
              {"ones", [](Random& random) { return std::string(random.below(20'000), '\xff'); }},
              {"nth_field", [](Random& random) { return "#" + number_between(random, 0, 40); }},
              {"field",
               [](Random& random) {
                 const uint64_t width =
                     random.below(3) == 0 ? 62 + random.below(2) : 1 + random.below(20);
                 return random.below(2) == 0 ? fmt::format("i{}", width + (width > 60 ? 1 : 0))
                                             : fmt::format("u{}", width);
               }},
          }};
}

}  // namespace pith::testing
