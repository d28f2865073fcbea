#include <algorithm>

#include "pith/base/numbers.h"
#include "pith/base/text.h"

#include "differential/rules.h"

namespace pith::testing {
namespace {

using ::testing::AssertionResult;

constexpr int64_t kClockTolerance = 60'000;

// As in the workload.
constexpr uint64_t kFarMillis = 9'000'000'000'000;

uint64_t millis_of(const std::string& id) { return std::strtoull(id.c_str(), nullptr, 10); }

void adopt_if_near(Reply& ours, const Reply& theirs) {
  if (ours.type != ':' || theirs.type != ':' || ours.integer() < 0 || theirs.integer() < 0) return;
  if (std::abs(ours.integer() - theirs.integer()) <= kClockTolerance) ours = theirs;
}

// Lets times differ a little. In the replies of these commands, each follows a known name or is the
// last but one in a list that starts with an id.
void adopt_times(Reply& ours, const Reply& theirs) {
  const size_t size = ours.elements.size();
  if (size != theirs.elements.size()) return;
  if ((size == 3 || size == 4) && ours.elements[0].text.find('-') != std::string::npos) {
    adopt_if_near(ours.elements[size - 2], theirs.elements[size - 2]);
  }
  for (size_t i = 0; i < size; ++i) {
    const std::string name = i > 0 ? ours.elements[i - 1].text : "";
    if (name == "idle" || name == "inactive" || name.ends_with("-time")) {
      adopt_if_near(ours.elements[i], theirs.elements[i]);
    }
    // Each server counts the nodes of its own index.
    if (name == "radix-tree-nodes") ours.elements[i] = theirs.elements[i];
    adopt_times(ours.elements[i], theirs.elements[i]);
  }
}

AssertionResult with_times(Pair& pair, const Words& request) {
  Reply ours = pair.pith.call(request);
  const Reply theirs = pair.redis.call(request);
  adopt_times(ours, theirs);
  return same(ours, theirs);
}

// Damage can make a wait long or endless, and an idle time so short that the clocks disagree.
Words tamed(Words request, size_t idle_index = 0) {
  for (size_t i = 1; i < request.size(); ++i) {
    const std::string& before = request[i - 1];
    const int64_t millis = parse_integer(request[i]).value_or(-1);
    if (is_word(before, "block") && millis >= 0 && millis < kMaxInt64) request[i] = "1";
    const bool is_idle = i == idle_index || is_word(before, "claim") || is_word(before, "idle");
    if (is_idle && millis > 0 && millis < kClockTolerance) request[i] = "0";
  }
  return request;
}

Rule timed(size_t idle_index = 0) {
  return [=](Pair& pair, const Words& request) {
    return with_times(pair, tamed(request, idle_index));
  };
}

void replace_stream(Pair& pair, const std::string& key) {
  for (Connection* server : {&pair.pith, &pair.redis}) {
    server->call({"DEL", key});
    server->call({"XADD", key, std::to_string(kFarMillis), "a", "1"});
  }
}

// An id from the clock is near Redis's, and the Stream is then replaced by one that both agree on.
// So is one that has run out of ids, where Redis tracks a producer that has added nothing.
AssertionResult add_entry(Pair& pair, const Words& request) {
  const Reply ours = pair.pith.call(request);
  const Reply theirs = pair.redis.call(request);
  if (theirs.text.starts_with("ERR The stream has exhausted")) replace_stream(pair, request[1]);
  const auto is_from_clock = [](const Reply& id) {
    return id.type == '$' && millis_of(id.text) > kFarMillis / 9 && millis_of(id.text) < kFarMillis;
  };
  if (!is_from_clock(ours) || !is_from_clock(theirs)) return same(ours, theirs);
  replace_stream(pair, request[1]);
  const auto distance = static_cast<int64_t>(millis_of(ours.text) - millis_of(theirs.text));
  return std::abs(distance) <= kClockTolerance ? ::testing::AssertionSuccess() : same(ours, theirs);
}

// Pith disregards the record of an old entry at once, and Redis within a second.
AssertionResult record_token(Pair& pair, const Words& request) {
  Words recent = request;
  if (request.size() == 5 && millis_of(request[4]) < kFarMillis &&
      !pair.redis.call({"XRANGE", request[1], request[4], request[4]}).elements.empty()) {
    recent[4] = std::to_string(kFarMillis);
  }
  return exactly(pair, recent);
}

// Redis's count of added entries turns negative after the highest integer. Pith's stays there.
AssertionResult set_id(Pair& pair, const Words& request) {
  Words lower = request;
  std::replace(lower.begin(), lower.end(), std::to_string(kMaxInt64), std::to_string(kFarMillis));
  return exactly(pair, lower);
}

}  // namespace

Rules stream_rules() {
  return {
      {"xadd", add_entry},      {"xidmprecord", record_token}, {"xread", timed()},
      {"xreadgroup", timed()},  {"xpending", timed()},         {"xclaim", timed(4)},
      {"xautoclaim", timed(4)}, {"xinfo", with_times},         {"xsetid", set_id},
  };
}

}  // namespace pith::testing
