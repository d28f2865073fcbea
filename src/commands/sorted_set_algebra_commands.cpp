// Unions, intersections and differences of Sorted Sets.

#include "pith/commands/sorted_set_parts.h"
#include "pith/types/sorted_set_algebra.h"

namespace pith {
namespace {

enum class Operation : uint8_t { kUnion, kIntersection, kDifference };

// Reads `numkeys key...` from the argument `index` on.
std::vector<WeightedSet> read_inputs(const Call& call, uint32_t index) {
  const int64_t count = to_integer(call[index]);
  if (count < 1) fail("at least 1 input key is needed for '{}' command", call.command.name);
  if (static_cast<uint64_t>(count) >= call.size() - index) fail_syntax();

  // As in read_all(), the views are made after the last lookup.
  std::vector<Handle> keys;
  keys.reserve(static_cast<size_t>(count));
  call.for_each_key({index + 1, static_cast<uint32_t>(count)}, [&](const Key& key, size_t) {
    const Handle& handle = keys.emplace_back(call.read(key));
    if (handle && handle.type() != Type::kSet) handle.expect<SortedSet>();
  });
  std::vector<WeightedSet> inputs;
  inputs.reserve(keys.size());
  for (const Handle& key : keys) {
    if (!key) {
      inputs.push_back({call.engine.keyspace.state().empty<SortedSet>()});
    } else if (key.type() == Type::kSet) {
      inputs.push_back({key.as<Set>()});
    } else {
      inputs.push_back({key.as<SortedSet>()});
    }
  }
  return inputs;
}

Aggregate to_aggregate(std::string_view text) {
  if (is_word(text, "sum")) return Aggregate::kSum;
  if (is_word(text, "count")) return Aggregate::kCount;
  return to_choice(text, "min", "max") ? Aggregate::kMin : Aggregate::kMax;
}

struct Result {
  ScoredNames members;
  bool with_scores;
};

Result work_out(const Call& call, Operation operation, bool stores) {
  const uint32_t index = stores ? 2 : 1;
  std::vector<WeightedSet> inputs = read_inputs(call, index);
  const bool combines = operation != Operation::kDifference;
  Aggregate aggregate = Aggregate::kSum;
  bool with_scores = false;
  for (Options options(call.from(index + 1 + inputs.size())); !options.done();) {
    if (combines && options.take("weights", inputs.size())) {
      for (WeightedSet& input : inputs) {
        input.weight = to_double(options.next(), "weight value is not a float");
      }
    } else if (combines && options.take("aggregate", 1)) {
      aggregate = to_aggregate(options.next());
    } else if (!stores && options.take("withscores")) {
      with_scores = true;
    } else {
      fail_syntax();
    }
  }
  const Names& names = call.types().names;
  if (!combines) return {subtract_scored(inputs, names), with_scores};
  const auto combine = operation == Operation::kUnion ? unite_scored : intersect_scored;
  return {combine(inputs, aggregate, names), with_scores};
}

template <Operation kOperation>
void reply_with(Call& call) {
  const auto [members, with_scores] = work_out(call, kOperation, false);
  members.for_each(MemberReplier(call.reply, members.size(),
                                 MemberReplier::usual_shape(call.reply, with_scores)));
}

constexpr std::string_view kComplexity = "O(members of the inputs)";

constexpr Command replying(std::string_view name, void (*run)(Call&), std::string_view syntax,
                           std::string_view summary) {
  return {.name = name,
          .run = run,
          .arity = -3,
          .flags = kReadOnly,
          .keys = {keys_counted_at(1, kRO | kAccess)},
          .syntax = syntax,
          .summary = summary,
          .since = "6.2.0",
          .complexity = kComplexity};
}
constexpr std::string_view kCombiningSyntax =
    "numkeys:int key... [WEIGHTS weight:float...] [AGGREGATE <SUM | MIN | MAX | COUNT>] "
    "[WITHSCORES]";
constexpr Command kZunion = replying("zunion", reply_with<Operation::kUnion>, kCombiningSyntax,
                                     "Returns the members that any of the Sorted Sets has.");
constexpr Command kZinter =
    replying("zinter", reply_with<Operation::kIntersection>, kCombiningSyntax,
             "Returns the members that all Sorted Sets have.");
constexpr Command kZdiff =
    replying("zdiff", reply_with<Operation::kDifference>, "numkeys:int key... [WITHSCORES]",
             "Returns the members that only the first Sorted Set has.");

template <Operation kOperation, Event kEvent>
void store_with(Call& call) {
  store_members(call, call.key(), work_out(call, kOperation, true).members, kEvent);
}

constexpr Command storing(std::string_view name, void (*run)(Call&), std::string_view since,
                          std::string_view syntax, std::string_view summary) {
  return {.name = name,
          .run = run,
          .arity = -4,
          .flags = kWrite | kDenyOom,
          .keys = {key_at(1, kOW | kUpdate), keys_counted_at(2, kRO | kAccess)},
          .syntax = syntax,
          .summary = summary,
          .since = since,
          .complexity = kComplexity};
}
constexpr std::string_view kStoringSyntax =
    "destination:key numkeys:int key... [WEIGHTS weight:float...] "
    "[AGGREGATE <SUM | MIN | MAX | COUNT>]";
constexpr Command kZunionstore =
    storing("zunionstore", store_with<Operation::kUnion, Event::kZunionStore>, "2.0.0",
            kStoringSyntax, "Stores the members that any of the Sorted Sets has.");
constexpr Command kZinterstore =
    storing("zinterstore", store_with<Operation::kIntersection, Event::kZinterStore>, "2.0.0",
            kStoringSyntax, "Stores the members that all Sorted Sets have.");
constexpr Command kZdiffstore = storing(
    "zdiffstore", store_with<Operation::kDifference, Event::kZdiffStore>, "6.2.0",
    "destination:key numkeys:int key...", "Stores the members that only the first Sorted Set has.");

void zintercard(Call& call) {
  const std::vector<WeightedSet> inputs = read_inputs(call, 1);
  const size_t limit = to_limit(call.from(2 + inputs.size()));
  call.reply.count(count_scored_intersection(inputs, limit, call.types().names));
}
constexpr Command kZintercard = {.name = "zintercard",
                                 .run = zintercard,
                                 .arity = -3,
                                 .flags = kReadOnly,
                                 .keys = {keys_counted_at(1, kRO | kAccess)},
                                 .syntax = "numkeys:int key... [LIMIT limit:int]",
                                 .summary = "Counts the members that all Sorted Sets have.",
                                 .since = "7.0.0",
                                 .complexity = "O(keys * members of the smallest input)"};

}  // namespace

void add_sorted_set_algebra_commands(CommandTable& table) {
  table.add(kSortedSetGroup,
            {kZunion, kZinter, kZdiff, kZunionstore, kZinterstore, kZdiffstore, kZintercard});
}

}  // namespace pith
