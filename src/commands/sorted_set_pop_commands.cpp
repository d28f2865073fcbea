// Taking the lowest or the highest members of a Sorted Set, with or without waiting.

#include "pith/commands/pop_options.h"
#include "pith/commands/sorted_set_parts.h"

namespace pith {
namespace {

using Shape = MemberReplier::Shape;

// `count` must be from 1 to the size.
void pop(Editing<SortedSet>& key, bool lowest, size_t count, ScoredSink sink) {
  SortedSet set = *key;
  const size_t first = lowest ? 0 : set.size() - count;
  set.visit(first, count, !lowest, sink);
  set.erase_ranks(first, count);
  key.changed(lowest ? Event::kZpopMin : Event::kZpopMax);
}

template <bool kLowest>
void zpop(Call& call) {
  if (call.size() > 3) fail_syntax();
  const bool has_count = call.size() == 3;
  const size_t wanted = has_count ? to_count(call[2]) : 1;
  auto set = call.edit<SortedSet>(call.key());
  const size_t count = set ? std::min(wanted, set->size()) : 0;
  const MemberReplier replier(
      call.reply, count,
      has_count ? MemberReplier::usual_shape(call.reply, true) : Shape::kFlatPairs);
  if (count > 0) pop(set, kLowest, count, replier);
}

constexpr Command kZpopmin =
    pop_command("zpopmin", zpop<true>, "Removes and returns the members with the lowest scores.",
                "5.0.0", "O(log size + count)");
constexpr Command kZpopmax =
    pop_command("zpopmax", zpop<false>, "Removes and returns the members with the highest scores.",
                "5.0.0", "O(log size + count)");

template <bool kLowest>
void bzpop(Call& call) {
  const UnixMillis deadline = to_timeout(call, call.arguments.back());
  const KeyRange keys = {1, static_cast<uint32_t>(call.size() - 2)};
  pop_or_wait<SortedSet>(call, keys, deadline, [&](Editing<SortedSet>& set) {
    call.reply.array(3);
    call.reply.bulk(set.key().text);
    pop(set, kLowest, 1, [&](std::string_view name, double score) {
      call.reply.bulk(name);
      reply_double(call.reply, score);
    });
    call.restate({kLowest ? "ZPOPMIN" : "ZPOPMAX", set.key().text});
  });
}

constexpr Command kBzpopmin = blocking_pop_command(
    "bzpopmin", bzpop<true>, kFast,
    "Pops the lowest member of the first Sorted Set that has one, or waits for one.", "5.0.0",
    "O(keys + log size)");
constexpr Command kBzpopmax = blocking_pop_command(
    "bzpopmax", bzpop<false>, kFast,
    "Pops the highest member of the first Sorted Set that has one, or waits for one.", "5.0.0",
    "O(keys + log size)");

auto multi_popper(Call& call, const MultiPop& request) {
  return [&](Editing<SortedSet>& set) {
    const size_t count = std::min(request.count, set->size());
    call.reply.array(2);
    call.reply.bulk(set.key().text);
    pop(set, request.from_low_end, count, MemberReplier(call.reply, count, Shape::kNestedPairs));
    Digits digits;
    call.restate({request.from_low_end ? "ZPOPMIN" : "ZPOPMAX", set.key().text,
                  digits.of(static_cast<int64_t>(count))});
  };
}

void zmpop(Call& call) {
  const MultiPop request(call, 1, "min", "max");
  if (!pop_from_first<SortedSet>(call, request.keys, multi_popper(call, request))) {
    call.reply.null_array();
  }
}
constexpr Command kZmpop = {
    .name = "zmpop",
    .run = zmpop,
    .arity = -4,
    .flags = kWrite,
    .keys = {keys_counted_at(1, kRW | kAccess | kDelete)},
    .syntax = "numkeys:int key... <MIN | MAX> [COUNT count:int]",
    .summary = "Pops the lowest or highest members of the first Sorted Set that has any.",
    .since = "7.0.0",
    .complexity = "O(keys + log size + count)"};

void bzmpop(Call& call) {
  const MultiPop request(call, 2, "min", "max");
  pop_or_wait<SortedSet>(call, request.keys, to_timeout(call, call[1]),
                         multi_popper(call, request));
}
constexpr Command kBzmpop = {
    .name = "bzmpop",
    .run = bzmpop,
    .arity = -5,
    .flags = kWrite | kBlocking,
    .keys = {keys_counted_at(2, kRW | kAccess | kDelete)},
    .syntax = "timeout:float numkeys:int key... <MIN | MAX> [COUNT count:int]",
    .summary = "As ZMPOP, and waits if all the Sorted Sets are empty.",
    .since = "7.0.0",
    .complexity = "O(keys + log size + count)"};

}  // namespace

void add_sorted_set_pop_commands(CommandTable& table) {
  table.add(kSortedSetGroup, {kZpopmin, kZpopmax, kBzpopmin, kBzpopmax, kZmpop, kBzmpop});
}

}  // namespace pith
