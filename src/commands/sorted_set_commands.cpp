// Single members of one Sorted Set.

#include "pith/commands/all_commands.h"
#include "pith/commands/random_pairs.h"
#include "pith/commands/scan_options.h"
#include "pith/commands/sorted_set_parts.h"

namespace pith {
namespace {

using Outcome = SortedSet::Outcome;

void increment(Call& call, std::string_view amount, std::string_view member,
               SortedSet::Policy policy) {
  const double score = to_double(amount);
  auto set = call.edit<SortedSet>(call.key());
  if (!set && !policy.adds) return call.reply.null();
  set.create();
  set->expect_puts(1);
  const auto [outcome, result] = set->put(member, score, policy);
  if (outcome == Outcome::kNotANumber) fail("resulting score is not a number (NaN)");
  if (outcome == Outcome::kRefused) return call.reply.null();
  if (outcome != Outcome::kSame) set.changed(Event::kZincr);
  reply_double(call.reply, result);
}

struct AddOptions {
  explicit AddOptions(Arguments words) {
    Options options(words);
    take_flags(options, {{"nx", &nx},
                         {"xx", &xx},
                         {"gt", &gt},
                         {"lt", &lt},
                         {"ch", &counts_changes},
                         {"incr", &increments}});
    pairs = options.rest();
    if (pairs.empty() || pairs.size() % 2 != 0) fail_syntax();
    if (nx && xx) fail("XX and NX options at the same time are not compatible");
    if ((gt && lt) || (nx && (gt || lt))) {
      fail("GT, LT, and/or NX options at the same time are not compatible");
    }
    if (increments && pairs.size() > 2)
      fail("INCR option supports a single increment-element pair");
  }

  SortedSet::Policy policy() const { return {!xx, !nx && !lt, !nx && !gt, increments}; }

  Arguments pairs;
  bool nx = false;
  bool xx = false;
  bool gt = false;
  bool lt = false;
  bool counts_changes = false;
  bool increments = false;
};

void zadd(Call& call) {
  const AddOptions options(call.from(2));
  if (options.increments) {
    return increment(call, options.pairs[0], options.pairs[1], options.policy());
  }
  put_members(
      call, options.pairs, 2, [](Arguments pair) { return to_double(pair[0]); }, options.policy(),
      options.counts_changes);
}
constexpr Command kZadd = {.name = "zadd",
                           .run = zadd,
                           .arity = -4,
                           .flags = kWrite | kDenyOom | kFast,
                           .keys = {key_at(1, kRW | kUpdate)},
                           .syntax = "key [NX | XX] [GT | LT] [CH] [INCR] <score:float member>...",
                           .summary = "Adds members to a Sorted Set, or changes their scores.",
                           .since = "1.2.0",
                           .complexity = "O(log size) for each member",
                           .look_ahead = look_at_scored_member<0>};

void zincrby(Call& call) {
  // Redis reads ZADD's options here too, so one of them is a syntax error, not a bad number.
  const AddOptions options(call.from(2));
  increment(call, options.pairs[0], options.pairs[1], {.increments = true});
}
constexpr Command kZincrby = {.name = "zincrby",
                              .run = zincrby,
                              .arity = 4,
                              .flags = kWrite | kDenyOom | kFast,
                              .keys = {key_at(1, kRW | kAccess | kUpdate)},
                              .syntax = "key increment:float member",
                              .summary = "Adds to a member's score, and returns the new one.",
                              .since = "1.2.0",
                              .complexity = "O(log size)",
                              .look_ahead = look_at_scored_member<3>};

void zrem(Call& call) {
  auto key = call.edit<SortedSet>(call.key());
  if (!key) return call.reply.integer(0);
  SortedSet set = *key;
  const Arguments members = call.from(2);
  size_t removed = 0;
  set.for_each_of(
      members.size(), [&](size_t i) { return members[i]; },
      [&](size_t i) { removed += set.erase(members[i]) ? 1 : 0; });
  if (removed > 0) key.changed(Event::kZrem);
  call.reply.count(removed);
}
constexpr Command kZrem = {
    .name = "zrem",
    .run = zrem,
    .arity = -3,
    .flags = kWrite | kFast,
    .keys = {key_at(1, kRW | kDelete)},
    .syntax = "key member...",
    .summary = "Removes members from a Sorted Set, and returns how many were there.",
    .since = "1.2.0",
    .complexity = "O(log size) for each member",
    .look_ahead = look_at_scored_member<2>};

void zcard(Call& call) { call.reply.count(call.read<SortedSet>(call.key()).or_empty().size()); }
constexpr Command kZcard = {.name = "zcard",
                            .run = zcard,
                            .arity = 2,
                            .flags = kReadOnly | kFast,
                            .keys = {key_at(1, kRO)},
                            .syntax = "key",
                            .summary = "Returns the size of a Sorted Set.",
                            .since = "1.2.0"};

void reply_score(resp::Writer& reply, std::optional<double> score) {
  score ? reply_double(reply, *score) : reply.null();
}

void zscore(Call& call) {
  reply_score(call.reply, call.read<SortedSet>(call.key()).or_empty().score_of(call[2]));
}
constexpr Command kZscore = {.name = "zscore",
                             .run = zscore,
                             .arity = 3,
                             .flags = kReadOnly | kFast,
                             .keys = {key_at(1, kRO | kAccess)},
                             .syntax = "key member",
                             .summary = "Returns a member's score.",
                             .since = "1.2.0",
                             .look_ahead = look_at_scored_member<2>};

void zmscore(Call& call) {
  const SortedSet set = call.read<SortedSet>(call.key()).or_empty();
  const Arguments members = call.from(2);
  call.reply.array(members.size());
  set.for_each_of(
      members.size(), [&](size_t i) { return members[i]; },
      [&](size_t i) { reply_score(call.reply, set.score_of(members[i])); });
}
constexpr Command kZmscore = {.name = "zmscore",
                              .run = zmscore,
                              .arity = -3,
                              .flags = kReadOnly | kFast,
                              .keys = {key_at(1, kRO | kAccess)},
                              .syntax = "key member...",
                              .summary = "Returns the scores of several members.",
                              .since = "6.2.0",
                              .complexity = "O(members given)",
                              .look_ahead = look_at_scored_member<2>};

template <bool kFromHighest>
void rank(Call& call) {
  if (call.size() > 4) call.fail_arity();
  const bool with_score = call.size() == 4;
  if (with_score && !is_word(call[3], "withscore")) fail_syntax();
  const SortedSet set = call.read<SortedSet>(call.key()).or_empty();
  const auto found = set.rank_of(call[2]);
  if (!found) return with_score ? call.reply.null_array() : call.reply.null();
  if (with_score) call.reply.array(2);
  call.reply.count(kFromHighest ? set.size() - 1 - found->rank : found->rank);
  if (with_score) reply_double(call.reply, found->score);
}

constexpr Command ranking(std::string_view name, void (*run)(Call&), std::string_view summary) {
  return {.name = name,
          .run = run,
          .arity = -3,
          .flags = kReadOnly | kFast,
          .keys = {key_at(1, kRO | kAccess)},
          .syntax = "key member [WITHSCORE]",
          .summary = summary,
          .since = "2.0.0",
          .complexity = "O(log size)",
          .look_ahead = look_at_scored_member<2>};
}
constexpr Command kZrank =
    ranking("zrank", rank<false>, "Returns a member's place, counted from the lowest score.");
constexpr Command kZrevrank =
    ranking("zrevrank", rank<true>, "Returns a member's place, counted from the highest score.");

void zrandmember(Call& call) {
  reply_random_pairs(
      call, "withscores", [&] { return call.read<SortedSet>(call.key()); },
      [&](double score) { reply_double(call.reply, score); });
}
constexpr Command kZrandmember = {
    .name = "zrandmember",
    .run = zrandmember,
    .arity = -2,
    .flags = kReadOnly,
    .keys = {key_at(1, kRO | kAccess)},
    .syntax = "key [count:int [WITHSCORES]]",
    .summary = "Returns random members of a Sorted Set. A negative count allows repeats.",
    .since = "6.2.0",
    .complexity = "O(count * log size)",
    .tips = "nondeterministic_output"};

void zscan(Call& call) {
  scan_collection<SortedSet>(
      call, ScanOptions::Extra::kNothing,
      [](const SortedSet& set, uint64_t cursor, const ScanOptions& options, GatheredArray& found) {
        return set.scan(cursor, options.count, [&](std::string_view name, double score) {
          if (!options.matches(name)) return;
          found.add(name);
          // Here alone, Redis spells a score by the encoding that holds it.
          DoubleDigits digits;
          found.add(set.is_large() ? digits.in_full(score) : digits.of(score));
        });
      });
}
constexpr Command kZscan = {.name = "zscan",
                            .run = zscan,
                            .arity = -3,
                            .flags = kReadOnly,
                            .keys = {key_at(1, kRO | kAccess)},
                            .syntax = "key cursor:int [MATCH pattern:pattern] [COUNT count:int]",
                            .summary = "Returns members and their scores a few at a time.",
                            .since = "2.8.0",
                            .complexity = "O(count)",
                            .tips = "nondeterministic_output"};

}  // namespace

void take_flags(Options& options, std::initializer_list<std::pair<std::string_view, bool*>> flags) {
  // Most requests have none, and go on with a number.
  while (!options.done() && !options.rest()[0].empty() && options.rest()[0][0] > '9') {
    const auto* const flag = std::find_if(flags.begin(), flags.end(),
                                          [&](const auto& one) { return options.take(one.first); });
    if (flag == flags.end()) return;
    *flag->second = true;
  }
}

void put_members(Call& call, Arguments words, size_t width, double (*score_of)(Arguments),
                 SortedSet::Policy policy, bool counts_changes) {
  const size_t count = words.size() / width;
  std::array<double, 16> few;
  std::vector<double> many(count > few.size() ? count : 0);
  double* const scores = many.empty() ? few.data() : many.data();
  for (size_t i = 0; i < count; ++i) scores[i] = score_of(words.subspan(i * width, width));

  auto key = call.edit<SortedSet>(call.key());
  if (!key && !policy.adds) return call.reply.integer(0);
  key.create();
  SortedSet set = *key;
  set.expect_puts(count);
  const auto member = [&](size_t i) { return words[(i + 1) * width - 1]; };
  size_t added = 0;
  size_t changed = 0;
  set.for_each_of(count, member, [&](size_t i) {
    const Outcome outcome = set.put(member(i), scores[i], policy).outcome;
    added += outcome == Outcome::kAdded ? 1 : 0;
    changed += outcome == Outcome::kChanged ? 1 : 0;
  });
  if (added + changed > 0) key.changed(Event::kZadd);
  call.reply.count(counts_changes ? added + changed : added);
}

void add_sorted_set_commands(CommandTable& table) {
  table.add(kSortedSetGroup, {kZadd, kZincrby, kZrem, kZcard, kZscore, kZmscore, kZrank, kZrevrank,
                              kZrandmember, kZscan});
  add_sorted_set_range_commands(table);
  add_sorted_set_pop_commands(table);
  add_sorted_set_algebra_commands(table);
}

}  // namespace pith
