#include "workloads/workload.h"

namespace pith::testing {

Workload hyperloglog_workload() {
  return {"hyperloglogs",
          {
              "PFADD $key { $visitor }",
              "PFADD $key { $visitor } { $visitor } { $visitor }",
              "PFADD $key [ < $visitor | $bytes > ]",
              "PFCOUNT $key",
              "PFCOUNT ( $key )",
              "PFMERGE $key [ ( $key ) ]",
              "PFDEBUG < ENCODING | ENCODING | DECODE | DECODE | DECODE | < TODENSE | GETREG | "
              "junk > > $key",
              "< DEL $key | DEL $key | DEL $key | SET $key $bytes | SET $key $forged >",
          },
          {{"visitor", [](Random& random) { return "u" + number_between(random, 0, 100'000'000); }},
           // A dense one with any registers at all.
           {"forged",
            [](Random& random) {
              std::string bytes = std::string("HYLL") + std::string(11, '\0') + "\x80";
              const uint64_t rarity = uint64_t{1} << random.below(12);
              while (bytes.size() < 12304)
                bytes += static_cast<char>(random.below(rarity) == 0 ? random.next() : 0);
              return bytes;
            }}},
          {"hll-sparse-max-bytes", "200"}};
}

}  // namespace pith::testing
