#include "workloads/workload.h"

namespace pith::testing {
namespace {

// Few enough keys and ids that requests often meet what earlier ones made.
std::string any_stream(Random& random) {
  return workload_keys()[random.below(random.below(8) == 0 ? workload_keys().size() : 2)];
}

// Ids are centuries ahead, where the automatic ones that follow do not depend on the clock.
std::string usual_id(Random& random) {
  return "9000000000000-" + number_between(random, 0, random.below(3) == 0 ? 40 : 12);
}

std::string any_id(Random& random) {
  static const auto kOdd = one_of({"0", "0-0", "0-1", "5", "7-7", "9000000000000", "9000000000001",
                                   "9000000000100-300", "-", "+", "1-", "1-x", "$", ">"});
  if (random.below(600) == 0) return "18446744073709551615-18446744073709551615";
  return random.below(12) == 0 ? kOdd(random) : usual_id(random);
}

std::string any_bound(Random& random) { return (random.below(4) == 0 ? "(" : "") + any_id(random); }

void erase_clock_and_layout(Reply& info) {
  const auto erase = [](Reply& map, std::string_view name) {
    Reply& field = const_cast<Reply&>(map.field(name));
    if (field.text != "-1") field.text.clear();
  };
  const auto list = [](Reply& map, std::string_view name) -> std::vector<Reply>& {
    return const_cast<Reply&>(map.field(name)).elements;
  };
  erase(info, "radix-tree-keys");
  erase(info, "radix-tree-nodes");
  for (Reply& group : list(info, "groups")) {
    for (Reply& pending : list(group, "pending")) pending.elements.at(2).text.clear();
    for (Reply& consumer : list(group, "consumers")) {
      erase(consumer, "seen-time");
      erase(consumer, "active-time");
      for (Reply& pending : list(consumer, "pending")) pending.elements.at(1).text.clear();
    }
  }
}

std::string contents(const Caller& call, const std::string& key) {
  Reply info = call({"XINFO", "STREAM", key, "FULL", "COUNT", "0"});
  erase_clock_and_layout(info);
  return info.show();
}

}  // namespace

Workload stream_workload() {
  const std::string references = " [ < KEEPREF | DELREF | ACKED > ] ";
  const std::string trim =
      " < MAXLEN < ~ | ~ | = | > $xlength | MINID < ~ | ~ | = | > $xid > < | | | LIMIT $count > ";
  const std::string fields = " < a $xvalue | a $xvalue b $integer | ( $xfield $xvalue ) >";
  const std::string ids = " IDS < 1 $xid | 2 $xid $xid | 4 $xid $xid $xid $xid > ";
  const std::string in_group = " $xkey $xgroup ";
  const std::string reader = "XREADGROUP GROUP $xgroup $xconsumer [ COUNT $count ] ";
  return {
      "streams",
      {
          "XADD $xkey 9000000000000-*" + fields,
          "XADD $xkey 9000000000000-*" + fields,
          "XADD $xkey 9000000000000-*" + fields,
          "XADD $xkey *" + fields,
          "XADD $xkey [ NOMKSTREAM ] < * | * | $xid | 9000000000001-* > < a 1 | b 2 | a < $bytes | "
          "3 > | < { f 1 } | f 4 > >",
          "XADD $xkey" + references + trim + "*" + fields,
          "XADD $xkey < IDMP $xconsumer $xfield | IDMPAUTO $xconsumer > * ( $xfield 1 )",
          "XIDMPRECORD $xkey $xconsumer $xfield $xid",
          "XCFGSET $xkey [ IDMP-DURATION < 100 | 5000 > ] [ IDMP-MAXSIZE < 2 | 100 > ]",
          "XTRIM $xkey" + trim + references,
          "< XLEN $xkey | XDEL $xkey ( $xid ) | XDELEX $xkey" + references + ids + ">",
          "XRANGE $xkey < - | $xbound > < + | $xbound > [ COUNT $count ]",
          "XREVRANGE $xkey < + | $xbound > < - | $xbound > [ COUNT $count ]",
          "XREAD [ COUNT $count ] < | | | < | | | | BLOCK 1 > > STREAMS < $xkey $xid | $xkey + | "
          "$xkey "
          "$key 0 $xid >",
          "XSETID $xkey $xid [ ENTRIESADDED $count ] [ MAXDELETEDID $xid ]",
          "XGROUP CREATE" + in_group + "< 0 | $ | $xid > [ MKSTREAM ] [ ENTRIESREAD $count ]",
          "XGROUP CREATE" + in_group + "0 MKSTREAM",
          "XGROUP < SETID" + in_group + "< 0 | $ | $xid > [ ENTRIESREAD $count ] | DESTROY" +
              in_group + "| < CREATECONSUMER | DELCONSUMER >" + in_group + "$xconsumer >",
          reader + "STREAMS $xkey $xnew",
          reader + "< | | | < | | | | BLOCK 1 > > [ CLAIM $xidle ] [ NOACK ] STREAMS $xkey $xnew",
          reader + "[ CLAIM $xidle ] STREAMS < $xkey < 0 | $xid > | $xkey $xkey $xnew $xnew >",
          "< XACK" + in_group + "( $xid ) | XACKDEL" + in_group + references + ids + ">",
          "XNACK" + in_group + "< SILENT | FAIL | FATAL >" + ids +
              "[ RETRYCOUNT $count ] [ FORCE ]",
          "XPENDING" + in_group +
              "[ [ IDLE $xidle ] < - | $xbound > < + | $xbound > $count [ $xconsumer ] ]",
          "XCLAIM" + in_group +
              "$xconsumer $xidle ( $xid $xid ) [ < IDLE 50000000 | TIME 1000 | TIME -5 > ] "
              "[ RETRYCOUNT $count ] [ FORCE ] [ JUSTID ] < | | LASTID $xid >",
          "XAUTOCLAIM" + in_group + "$xconsumer $xidle < - | $xbound > [ COUNT $count ] [ JUSTID ]",
          "XINFO < STREAM $xkey [ FULL [ COUNT $count ] ] | GROUPS $xkey | CONSUMERS" + in_group +
              ">",
      },
      {
          {"xkey", any_stream},
          {"xid", any_id},
          {"xbound", any_bound},
          {"xnew", one_of({">"})},
          {"xgroup", one_of({"g", "g", "g", "g", "a group with a long name"})},
          {"xconsumer", one_of({"ann", "bob", "consumer-10", "consumer-9"})},
          {"xfield", one_of({"a", "b", "7", "a longer name"})},
          {"xvalue", one_of({"", "x", "0", "63", "64", "-1", "007", "70000", "some more words"})},
          {"xlength", one_of({"0", "2", "5", "9", "14", "30", "200"})},
          // No entry's idle time is ever near the second.
          {"xidle", one_of({"0", "10000000"})},
      },
      {"stream-node-max-entries", "4", "stream-node-max-bytes", "90"},
      "stream",
      contents};
}

}  // namespace pith::testing
