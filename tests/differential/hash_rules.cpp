#include <algorithm>
#include <set>

#include "pith/base/numbers.h"
#include "pith/base/text.h"

#include "differential/rules.h"

namespace pith::testing {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;

void sort_pairs(Reply& reply) {
  std::vector<std::pair<Reply, Reply>> pairs;
  for (size_t i = 0; i < reply.elements.size(); i += 2) {
    pairs.emplace_back(reply.elements[i], reply.elements.at(i + 1));
  }
  std::sort(pairs.begin(), pairs.end(),
            [](const auto& a, const auto& b) { return a.first.text < b.first.text; });
  reply.elements.clear();
  for (const auto& [name, value] : pairs)
    reply.elements.insert(reply.elements.end(), {name, value});
}

// A small Hash has Redis's order.
Rule if_large(const Rule& rule) {
  return [=](Pair& pair, const Words& request) {
    const bool is_large = request.size() > 1 &&
                          pair.redis.call({"OBJECT", "ENCODING", request[1]}).text == "hashtable";
    return (is_large ? rule : exactly)(pair, request);
  };
}

void add_texts(const Reply& reply, Words& texts) {
  if (!reply.is_aggregate() && !reply.is_null) texts.push_back(reply.text);
  for (const Reply& element : reply.elements) add_texts(element, texts);
}

// The replies have the same shape, and Redis has each field that Pith picked, with that value.
AssertionResult random_fields(Pair& pair, const Words& request) {
  Reply ours = pair.pith.call(request);
  Reply theirs = pair.redis.call(request);
  if (ours.is_error() || theirs.is_error()) return same(ours, theirs);
  Words picks;
  add_texts(ours, picks);
  const Words pairs = picks.empty() ? Words{} : pair.redis.call({"HGETALL", request[1]}).texts();
  std::map<std::string, std::string> values;
  for (size_t i = 0; i < pairs.size(); i += 2) values[pairs[i]] = pairs[i + 1];

  const size_t step = request.size() > 3 ? 2 : 1;
  std::set<std::string> seen;
  for (size_t i = 0; i < picks.size(); i += step) {
    if (!values.contains(picks[i]) || (step == 2 && values[picks[i]] != picks.at(i + 1))) {
      return AssertionFailure() << quote(picks[i]) << " is no field, or has another value";
    }
    if (!seen.insert(picks[i]).second && !request[2].starts_with('-')) {
      return AssertionFailure() << "a field came twice";
    }
  }
  erase_texts(ours);
  erase_texts(theirs);
  return same(ours, theirs);
}

// A damaged request can set a deadline so near that the servers would see it pass at different
// requests. Such a time is made longer.
AssertionResult with_far_deadline(Pair& pair, const Words& request) {
  constexpr int64_t kNear = 100'000;
  Words tamed = request;
  const bool starts_with_time = is_word(request[0], "hexpire") || is_word(request[0], "hpexpire");
  for (size_t i = 2; i < tamed.size(); ++i) {
    const bool is_time =
        starts_with_time ? i == 2 : is_word(tamed[i - 1], "ex") || is_word(tamed[i - 1], "px");
    const int64_t amount = parse_integer(tamed[i]).value_or(0);
    if (is_time && amount > 0 && amount < kNear) tamed[i] += "00000000";
  }
  return exactly(pair, tamed);
}

}  // namespace

Rules hash_rules() {
  return {
      {"hgetall", if_large(after(sort_pairs))},
      {"hkeys", if_large(after(sort_elements))},
      {"hvals", if_large(after(sort_elements))},
      {"hscan", if_large(whole_scan(2, true))},
      {"hrandfield", random_fields},
      {"httl", within(5)},
      {"hpttl", within(5000)},
      {"hexpiretime", within(5)},
      {"hpexpiretime", within(5000)},
      {"hexpire", with_far_deadline},
      {"hpexpire", with_far_deadline},
      {"hgetex", with_far_deadline},
      {"hsetex", with_far_deadline},
  };
}

}  // namespace pith::testing
