#include "compare/cases.h"

namespace pith::bench {

std::vector<SpeedCase> speed_cases() {
  const Data strings = {{1'000'000, "SET key:{i} {bytes:32}"}};
  const Data bitmaps = {{7, "SET day:{i} {bytes:1250000}"}};
  return {
      {"GET, 1M keys of 32 B", 1, 1.25, strings, {150'000, "GET key:{1000000}"}},
      {"GET", 16, 1.8, strings, {1'500'000, "GET key:{1000000}"}},
      {"GET", 64, 3, strings, {3'000'000, "GET key:{1000000}"}},
      {"SET", 64, 3, strings, {2'000'000, "SET key:{1000000} {bytes:32}"}},
      {"SET EX", 64, 3, strings, {1'500'000, "SET key:{1000000} {bytes:32} EX 3600"}},
      {"INCR", 64, 3, {{1'000'000, "SET count:{i} {1000}"}}, {2'000'000, "INCR count:{1000000}"}},
      {"MGET of 10", 16, 3, strings, {400'000, "MGET 10*key:{1000000}"}},
      {"SADD to a large integer Set",
       64,
       3,
       {{10'000, "SADD ids 100*{30000000}"}},
       {1'500'000, "SADD ids {30000000}"}},
      {"SISMEMBER in 1M words",
       64,
       3,
       {{1'000'000, "SADD words {word:i}"}},
       {1'500'000, "SISMEMBER words {word:1000000}"}},
      {"SETBIT",
       64,
       3,
       {{1'000'000, "SETBIT seen {100000000} 1"}},
       {2'000'000, "SETBIT seen {100000000} 1"}},
      {"SADD over 100,000 small Sets",
       64,
       2.5,
       {{100'000, "SADD tags:{i} 4*{word:20}"}},
       {1'500'000, "SADD tags:{100000} {word:20}"}},
      {"SINTERSTORE of two Sets of 200,000 ids below 3M",
       1,
       50,
       {{2070, "SADD a 100*{3000000}; SADD b 100*{3000000}"}},
       {150, "SINTERSTORE both a b"}},
      {"SINTERSTORE of two Sets of 85,000 words",
       1,
       2,
       {{1000, "SADD a 100*{word:300000}; SADD b 100*{word:300000}"}},
       {100, "SINTERSTORE both a b"}},
      {"BITCOUNT of 10M dense bits", 1, 3, bitmaps, {30'000, "BITCOUNT day:0"}},
      {"BITOP AND of seven such",
       1,
       1.1,
       bitmaps,
       {3000, "BITOP AND week day:0 day:1 day:2 day:3 day:4 day:5 day:6"}},
  };
}

std::vector<MemoryCase> memory_cases() {
  return {
      {"3M keys `community:post:<user>` holding a small integer",
       2,
       {{3'000'000, "SET community:post:{i} {15}"}}},
      {"the same facts as 15 Sets of user ids", 10, {{3'000'000, "SADD community:post:{15} {i}"}}},
      {"the same facts as 15 Bitmaps", 0, {{3'000'000, "SETBIT community:post:{15} {i} 1"}}},
      {"4 Bitmaps of 100,000 bits scattered below 10^9",
       100,
       {{400'000, "SETBIT seen:{i%4} {1000000000} 1"}}},
      {"1M Bitmaps `attendance:user:<n>:<month>` of 31 bits",
       1.8,
       {{1'000'000,
         "SETBIT attendance:user:{i/10}:20270{i%10} {30} 1; "
         "SETBIT attendance:user:{i/10}:20270{i%10} 30 1"}}},
      {"1M sessions: random 16-letter id, 32 random bytes, a TTL",
       1.5,
       {{1'000'000, "SET session:{letters:16} {bytes:32} EX 86400"}}},
      {"500,000 keys `page:<n>` of 300 random bytes", 1.1, {{500'000, "SET page:{i} {bytes:300}"}}},
      {"a Set of 1M scattered 64-bit ids", 3, {{1'000'000, "SADD ids {id:i}"}}},
      {"a Set of 2M `user:<n>`", 1.5, {{2'000'000, "SADD users user:{i}"}}},
      {"500,000 Sets of 4 five-letter tags, grown in turn",
       2,
       {{2'000'000, "SADD tags:{i%500000} {letters:5}"}}},
      {"the same, each made by one command", 2, {{500'000, "SADD tags:{i} 4*{letters:5}"}}},
  };
}

std::vector<WaitCase> wait_cases() {
  return {
      {"PING, for scale", 0, {}, {}, "PING"},
      {"SETBIT at offset 4,000,000,000", 100, {}, {{1, "DEL far"}}, "SETBIT far 4000000000 1"},
      {"SUNIONSTORE of seven Sets of 400,000 ids",
       50,
       {{28'600, "SADD day:{i%7} 100*{10000000}"}},
       {{1, "DEL week"}},
       "SUNIONSTORE week day:0 day:1 day:2 day:3 day:4 day:5 day:6"},
      {"DEL of a Set of 3M words", 0, {}, {{3'000'000, "SADD words {word:i}"}}, "DEL words"},
  };
}

}  // namespace pith::bench
