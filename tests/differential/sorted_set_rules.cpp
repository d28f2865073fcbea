// Sorted Sets and Geo.

#include <algorithm>
#include <set>

#include "pith/base/doubles.h"
#include "pith/base/text.h"

#include "differential/rules.h"

namespace pith::testing {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;

bool has_word(const Words& request, std::string_view word) {
  return std::any_of(request.begin(), request.end(),
                     [&](const std::string& other) { return is_word(other, word); });
}

Words leaves_of(const Reply& reply) {
  if (!reply.is_aggregate()) return {reply.text};
  Words leaves;
  for (const Reply& element : reply.elements) {
    for (std::string& leaf : leaves_of(element)) leaves.push_back(std::move(leaf));
  }
  return leaves;
}

// A range of names is defined only if all scores are equal. Other requests of that kind are
// compared with the whole range in place of any bounds.
Rule by_name(size_t key_index, bool always) {
  return [=](Pair& pair, const Words& request) {
    if (request.size() < key_index + 3 || (!always && !has_word(request, "bylex"))) {
      return exactly(pair, request);
    }
    const auto score_at = [&](const std::string& rank) {
      const Words leaves =
          leaves_of(pair.redis.call({"ZRANGE", request[key_index], rank, rank, "WITHSCORES"}));
      return leaves.size() == 2 ? parse_double(leaves[1]) : std::nullopt;
    };
    Words tamed = request;
    if (score_at("0") != score_at("-1")) {
      const bool backwards = has_word(request, "rev") || is_word(request[0], "zrevrangebylex");
      for (const size_t end : {0, 1}) {
        std::string& bound = tamed[key_index + 1 + end];
        if (bound.starts_with('(') || bound.starts_with('['))
          bound = backwards == (end == 0) ? "+" : "-";
      }
    }
    return exactly(pair, tamed);
  };
}

// The replies have the same shape, and Redis has each member that Pith picked, with that score.
AssertionResult random_members(Pair& pair, const Words& request) {
  Reply ours = pair.pith.call(request);
  Reply theirs = pair.redis.call(request);
  if (ours.is_error() || ours.is_null) return same(ours, theirs);
  const Words leaves = leaves_of(ours);
  const size_t step = request.size() > 3 ? 2 : 1;
  std::set<std::string> seen;
  for (size_t i = 0; i < leaves.size(); i += step) {
    if (!seen.insert(leaves[i]).second) {
      if (request[2].starts_with('-')) continue;
      return AssertionFailure() << "a member came twice";
    }
    const Reply score = pair.redis.call({"ZSCORE", request[1], leaves[i]});
    if (score.is_null || (step == 2 && score.text != leaves.at(i + 1))) {
      return AssertionFailure() << show({leaves[i]}) << " has the score " << score.show();
    }
  }
  erase_texts(ours);
  erase_texts(theirs);
  return same(ours, theirs);
}

// A timeout that is valid becomes a millisecond.
Rule briefly(bool timeout_is_last) {
  return [=](Pair& pair, const Words& request) {
    Words tamed = request;
    if (tamed.size() > 1) {
      std::string& timeout = timeout_is_last ? tamed.back() : tamed[1];
      if (parse_double(timeout).value_or(-1) >= 0) timeout = "0.001";
    }
    const Reply ours = pair.pith.call(tamed);
    // An idle Redis notices timeouts only ten times a second. An empty line wakes it.
    pair.redis.send(encode(tamed));
    while (pair.redis.is_silent_for(2)) pair.redis.send("\r\n");
    return same(ours, pair.redis.receive());
  };
}

// Whether the key has what GEOADD would hardly give it: scores off the map or in its corner, of
// which Redis finds only some, or equal ones, which tie in every search.
bool has_odd_places(Pair& pair, const std::string& key) {
  const Words leaves = leaves_of(pair.redis.call({"ZRANGE", key, "0", "-1", "WITHSCORES"}));
  double least = 1e6;
  for (size_t i = 1; i < leaves.size(); i += 2) {
    const double score = parse_double(leaves[i]).value();
    if (score < least || score >= 0x1p52) return true;
    least = score + 1;
  }
  return false;
}

void sort_places(Reply& reply) {
  std::sort(reply.elements.begin(), reply.elements.end(),
            [](const Reply& a, const Reply& b) { return a.bytes() < b.bytes(); });
}

// Places come in no order unless the request asks for one, and ANY may take any of them.
Rule search(size_t key_index) {
  return [=](Pair& pair, const Words& request) {
    Words tamed = request;
    if (tamed.size() > key_index && has_odd_places(pair, tamed[key_index]))
      tamed[key_index] = "none";
    if (has_word(tamed, "any")) {
      // The number of places is defined, so that is compared before all of them are.
      const bool stores =
          key_index == 2 || has_word(tamed, "store") || has_word(tamed, "storedist");
      if (!stores) {
        if (auto result = after(erase_texts)(pair, tamed); !result) return result;
      }
      for (size_t i = 1; i < tamed.size(); ++i) {
        if (is_word(tamed[i - 1], "count") && parse_double(tamed[i]) > 0) tamed[i] = "100000";
      }
    }
    const bool is_ordered = has_word(tamed, "asc") || has_word(tamed, "desc") ||
                            (has_word(tamed, "count") && !has_word(tamed, "any"));
    return is_ordered ? exactly(pair, tamed) : after(sort_places)(pair, tamed);
  };
}

}  // namespace

Rules sorted_set_rules() {
  return {
      {"zscan", whole_scan(2, true)},      {"zrandmember", random_members},
      {"zrange", by_name(1, false)},       {"zrangestore", by_name(2, false)},
      {"zrangebylex", by_name(1, true)},   {"zrevrangebylex", by_name(1, true)},
      {"zlexcount", by_name(1, true)},     {"zremrangebylex", by_name(1, true)},
      {"bzpopmin", briefly(true)},         {"bzpopmax", briefly(true)},
      {"bzmpop", briefly(false)},          {"geosearch", search(1)},
      {"geosearchstore", search(2)},       {"georadius", search(1)},
      {"georadius_ro", search(1)},         {"georadiusbymember", search(1)},
      {"georadiusbymember_ro", search(1)},
  };
}

}  // namespace pith::testing
