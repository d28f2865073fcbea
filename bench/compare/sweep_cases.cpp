#include "compare/cases.h"

namespace pith::bench {
namespace {

constexpr uint64_t kMany = 200'000;
constexpr uint64_t kSome = 30'000;
constexpr uint64_t kFew = 3200;
constexpr uint64_t kHandful = 64;

SweepGroup small_strings() {
  return {"small Strings",
          {{200'000, "SET k:{i} {letters:20}; SET n:{i} {1000}; SETBIT b:{i} {200} 1"}},
          {
              {kMany, "PING"},
              {kMany, "GET missing:{200000}"},
              {kMany, "EXISTS k:{200000}"},
              {kMany, "TYPE k:{200000}"},
              {kMany, "STRLEN k:{200000}"},
              {kMany, "GETRANGE k:{200000} 2 9"},
              {kMany, "DIGEST k:{200000}"},
              {kMany, "GETSET k:{200000} {letters:20}"},
              {kMany, "SETNX k:{200000} x"},
              {kMany, "SET k:{200000} {letters:20} IFNE x GET"},
              {kMany, "SETRANGE k:{200000} 3 abc"},
              {kMany, "APPEND k:{200000} abc"},
              {kSome, "MSET 10*k:{200000},{letters:20}"},
              {kSome, "MSETEX 3 3*k:{200000},{letters:20} EX 900"},
              {kSome, "LCS k:{200000} k:{200000}"},
              {kMany, "EXPIRE k:{200000} 900"},
              {kMany, "TTL k:{200000}"},
              {kMany, "GETEX k:{200000} PERSIST"},
              {kMany, "SET new:{id:i} x; DEL new:{id:i}"},
              {kMany, "RENAME k:{200000} moved; RENAME moved k:{=}"},
              {kMany, "COPY k:{200000} copy:{1000} REPLACE"},
              {kMany, "RANDOMKEY"},
              {kSome, "SCAN {100000}"},
              {kMany, "OBJECT ENCODING k:{200000}"},
              {kMany, "MEMORY USAGE k:{200000}"},
              {kMany, "DECRBY n:{200000} 7"},
              {kMany, "INCREX n:{200000} UBOUND 900 EX 900 ENX"},
              {kMany, "INCRBYFLOAT n:{200000} 0.25"},
              {kMany, "GETBIT b:{200000} {200}"},
              {kMany, "BITCOUNT b:{200000}"},
              {kMany, "BITPOS b:{200000} 1"},
              {kMany, "BITFIELD b:{200000} INCRBY u8 #{20} 1 GET i5 3"},
              {kMany, "BITOP OR to b:{200000} b:{200000}"},
              {4, "KEYS k:1999*"},
          }};
}

SweepGroup large_strings() {
  return {"large Strings",
          {{2000, "SET k:{i} {bytes:16000}"},
           {4, "SET dense:{i} {bytes:1000000}"},
           {80'000, "SETBIT sparse:{i%4} {50000000} 1"}},
          {
              {kSome, "GET k:{2000}"},
              {kFew, "SET k:{2000} {bytes:16000}"},
              {kSome, "DIGEST k:{2000}"},
              {kSome, "COPY k:{2000} copy:{100} REPLACE"},
              {kMany, "SETRANGE k:{2000} {15000} {bytes:50}"},
              {kMany, "APPEND log:{100} {letters:100}"},
              {kMany, "GETBIT dense:{4} {8000000}"},
              {kMany, "SETBIT dense:{4} {8000000} {2}"},
              {kFew, "BITCOUNT dense:{4} 1 -2"},
              {kHandful * 4, "BITOP XOR to dense:0 dense:1"},
              {kHandful * 4, "BITOP ONE to dense:0 dense:1 dense:2"},
              {kHandful * 4, "BITOP NOT to dense:0"},
              {kMany, "GETBIT sparse:{4} {50000000}"},
              {kMany / 4, "SETBIT sparse:{4} {50000000} 1"},
              {kSome, "BITPOS sparse:{4} 1 {6000000}"},
              {kSome, "BITFIELD sparse:{4} GET u16 {50000000} SET u4 {50000000} 1"},
              {kSome, "GETRANGE sparse:{4} 1000 2000"},
              {kHandful, "BITOP OR to sparse:0 sparse:1"},
          }};
}

SweepGroup small_sets() {
  return {"small Sets",
          {{50'000, "SADD w:{i} 10*{word:30}; SADD n:{i} 50*{200}"}},
          {
              {kMany, "SISMEMBER w:{50000} {word:30}"},
              {kMany, "SISMEMBER n:{50000} {200}"},
              {kMany, "SMISMEMBER w:{50000} 5*{word:30}"},
              {kMany, "SCARD w:{50000}"},
              {kMany, "SMEMBERS w:{50000}"},
              {kSome, "SMEMBERS n:{50000}"},
              {kMany, "SRANDMEMBER w:{50000}"},
              {kMany, "SRANDMEMBER w:{50000} 3"},
              {kMany, "SSCAN w:{50000} 0"},
              {kSome, "SINTER w:{50000} w:{50000}"},
              {kSome, "SINTER n:{50000} n:{50000}"},
              {kSome, "SINTERCARD 2 n:{50000} n:{50000}"},
              {kSome, "SUNION w:{50000} w:{50000}"},
              {kSome, "SUNIONSTORE to n:{50000} n:{50000}"},
              {kSome, "SDIFF w:{50000} w:{50000}"},
              {kMany, "SADD n:{50000} {200}; SREM n:{50000} {200}"},
              {kMany, "SMOVE w:{50000} w:{50000} {word:30}"},
              {kMany, "SPOP n:{50000}"},
          }};
}

SweepGroup large_sets() {
  return {"large Sets",
          {{1000, "SADD w:{i%2} 100*{word:100000}; SADD id:{i%2} 100*{id:100000}"},
           {10'000,
            "SADD words 100*{word:3000000}; SADD ids 100*{3000000}; SADD far 100*{id:3000000}"}},
          {
              {kMany, "SADD words {word:3000000}; SREM words {word:3000000}"},
              {kMany, "SADD far {id:3000000}; SREM far {id:3000000}"},
              {kMany, "SISMEMBER far {id:3000000}"},
              {kMany, "SISMEMBER ids {3000000}"},
              {kSome, "SMISMEMBER words 20*{word:3000000}"},
              {kMany, "SRANDMEMBER words"},
              {kMany, "SRANDMEMBER ids"},
              {kSome, "SRANDMEMBER words 10"},
              {kSome, "SSCAN words {100000}"},
              {kMany / 4, "SPOP words"},
              {kMany / 4, "SPOP ids"},
              {kMany / 4, "SPOP far"},
              {kHandful / 4, "SMEMBERS w:0"},
              {kHandful / 4, "SINTERCARD 2 w:0 w:1"},
              {kHandful / 4, "SUNIONSTORE to w:0 w:1"},
              {kHandful / 4, "SDIFFSTORE to w:0 w:1"},
              {kHandful / 4, "SINTERSTORE to id:0 id:1"},
              {kHandful / 4, "SUNIONSTORE to id:0 id:1"},
              {kHandful / 4, "COPY w:0 to REPLACE"},
          }};
}

SweepGroup lists() {
  return {"Lists",
          {{20'000, "RPUSH l:{i} 30*{word:50}"}, {2000, "RPUSH long 100*{word:100000}"}},
          {
              {kMany, "LLEN l:{20000}"},
              {kMany, "LINDEX l:{20000} {30}"},
              {kMany, "LSET l:{20000} {20} {word:50}"},
              {kMany, "LPOS l:{20000} {word:50}"},
              {kSome, "LRANGE l:{20000} 0 -1"},
              {kSome, "LINSERT l:{20000} AFTER {word:50} x; LREM l:{=} 1 x"},
              {kMany, "LMOVE l:{20000} l:{=} LEFT RIGHT"},
              {kSome, "RPUSH l:{20000} a b; LMPOP 1 l:{=} LEFT COUNT 2"},
              {kSome, "RPUSH l:{20000} a; BLPOP l:{=} 1"},
              {kSome, "SORT l:{20000} ALPHA LIMIT 0 5"},
              {kSome, "LINDEX long {200000}"},
              {kSome, "LSET long {200000} {word:100000}"},
              {kMany, "RPOPLPUSH long long"},
              {kHandful, "LPOS long missing"},
              {kHandful, "LREM long 1 {word:100000}"},
          }};
}

SweepGroup hashes() {
  return {"Hashes",
          {{50'000, "HSET h:{i} name {letters:8} visits 1 score 1.5 {word:100000} x"},
           {5000, "HSET big 100*{word:500000},{letters:10}"}},
          {
              {kMany, "HGET h:{50000} name"},
              {kMany, "HMGET h:{50000} name visits none"},
              {kMany, "HINCRBY h:{50000} visits 1"},
              {kMany, "HINCRBYFLOAT h:{50000} score 0.25"},
              {kMany, "HKEYS h:{50000}"},
              {kMany, "HRANDFIELD h:{50000}"},
              {kMany, "HSETNX h:{50000} more 1; HDEL h:{=} more"},
              {kMany, "HEXPIRE h:{50000} 900 FIELDS 1 name"},
              {kMany, "HTTL h:{50000} FIELDS 1 name"},
              {kMany, "HGET big {word:500000}"},
              {kMany, "HSET big {word:500000} {letters:10}"},
              {kSome, "HSCAN big {100000}"},
              {kMany, "HSETEX big EX 900 FIELDS 1 {word:500000} x"},
          }};
}

SweepGroup sorted_sets() {
  return {"Sorted Sets",
          {{20'000, "ZADD z:{i} 20*{1000},{word:40}"},
           {3000, "ZADD big 100*{float:0:1000},{word:300000}"},
           {50'000, "GEOADD shops {float:128.9:129.2} {float:35:35.3} shop:{i}"}},
          {
              {kMany, "ZSCORE z:{20000} {word:40}"},
              {kMany, "ZRANK z:{20000} {word:40}"},
              {kMany, "ZADD z:{20000} {1000} {word:40}"},
              {kMany, "ZCOUNT z:{20000} 100 800"},
              {kSome, "ZRANGE z:{20000} 0 9 WITHSCORES"},
              {kSome, "ZUNIONSTORE to 2 z:{20000} z:{20000}"},
              {kSome, "ZINTER 2 z:{20000} z:{20000}"},
              {kSome, "ZPOPMIN z:{20000}; ZADD z:{=} {1000} {word:40}"},
              {kMany, "ZSCORE big {word:300000}"},
              {kSome, "ZCOUNT big {500} 900"},
              {kSome, "ZRANGE big {1000} +inf BYSCORE LIMIT 0 10"},
              {kSome, "ZREM big {word:300000}; ZADD big {float:0:1000} {word:300000}"},
              {kSome, "ZPOPMIN big; ZADD big {float:0:1000} {word:300000}"},
              {kSome, "ZRANDMEMBER big 5"},
              {kMany, "GEOPOS shops shop:{50000}"},
              {kMany, "GEODIST shops shop:{50000} shop:{50000}"},
              {kSome, "GEOADD shops {float:128.9:129.2} {float:35:35.3} shop:{50000}"},
              {kFew, "GEOSEARCH shops FROMMEMBER shop:{50000} BYRADIUS 500 m WITHDIST"},
          }};
}

SweepGroup streams() {
  return {"Streams and HyperLogLogs",
          {{200'000, "XADD s 1{i}-1 type {word:8} user {1000000}"},
           {1, "XGROUP CREATE s g 0"},
           {2000, "PFADD few:{i} 200*{id:100000000}; PFADD many:{i%20} 200*{id:100000000}"}},
          {
              {kMany, "XLEN s"},
              {kSome, "XREVRANGE s + - COUNT 5"},
              {kSome, "XREAD COUNT 5 STREAMS s 1{200000}"},
              {kSome, "XREADGROUP GROUP g c{4} COUNT 2 STREAMS s >"},
              {kSome, "XPENDING s g 1{100000} + 5"},
              {kSome, "XCLAIM s g c{4} 0 1{100000}-1"},
              {kSome, "XACK s g 1{100000}-1"},
              {kSome, "XDEL s 1{200000}-1"},
              {kMany, "XADD small:{20000} MAXLEN 5 * a {100}"},
              {kMany, "PFADD few:{2000} {id:100000000}"},
              {kMany, "PFCOUNT many:{20}"},
              {kFew, "PFADD many:{20} 50*{id:100000000}; PFCOUNT few:{2000} few:{2000}"},
              {kFew, "PFMERGE to many:{20} many:{20}"},
          }};
}

}  // namespace

std::vector<SweepGroup> sweep_groups() {
  return {small_strings(), large_strings(), small_sets(),  large_sets(),
          lists(),         hashes(),        sorted_sets(), streams()};
}

}  // namespace pith::bench
