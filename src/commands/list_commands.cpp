// Reading Lists, and changing them anywhere but by popping.

#include "pith/commands/all_commands.h"
#include "pith/commands/ranges.h"
#include "pith/commands/replies.h"
#include "pith/types/list.h"

namespace pith {
namespace {

Probe look_at_ends(Record record, Arguments /*arguments*/, TypeContext& context) {
  if (record.type() == Type::kList) List(record, context).prefetch_ends();
  return {};
}

template <End kEnd, bool kCreates>
[[gnu::flatten]] void push(Call& call) {
  auto list = call.edit<List>(call.key());
  if (!kCreates && !list) return call.reply.integer(0);
  list.create();
  List items = *list;
  items.push(kEnd, call.from(2));
  list.changed(kEnd == End::kFront ? Event::kLpush : Event::kRpush);
  call.reply.count(items.size());
}

constexpr Command pushing(std::string_view name, void (*run)(Call&), std::string_view summary,
                          std::string_view since) {
  return {.name = name,
          .run = run,
          .arity = -3,
          .flags = kWrite | kDenyOom | kFast,
          .keys = {key_at(1, kRW | kInsert)},
          .syntax = "key element...",
          .summary = summary,
          .since = since,
          .complexity = "O(items given)",
          .look_ahead = look_at_ends};
}
constexpr Command kLpush =
    pushing("lpush", push<End::kFront, true>, "Adds items to the front of a List.", "1.0.0");
constexpr Command kRpush =
    pushing("rpush", push<End::kBack, true>, "Adds items to the back of a List.", "1.0.0");
constexpr Command kLpushx = pushing("lpushx", push<End::kFront, false>,
                                    "Adds items to the front of a List that exists.", "2.2.0");
constexpr Command kRpushx = pushing("rpushx", push<End::kBack, false>,
                                    "Adds items to the back of a List that exists.", "2.2.0");

void llen(Call& call) { call.reply.count(call.read<List>(call.key()).or_empty().size()); }
constexpr Command kLlen = {.name = "llen",
                           .run = llen,
                           .arity = 2,
                           .flags = kReadOnly | kFast,
                           .keys = {key_at(1, kRO)},
                           .syntax = "key",
                           .summary = "Returns the length of a List.",
                           .since = "1.0.0"};

void lrange(Call& call) {
  const int64_t first = to_integer(call[2]);
  const int64_t last = to_integer(call[3]);
  const List list = call.read<List>(call.key()).or_empty();
  const Range range = index_range(first, last, list.size());
  call.reply.array(range.size());
  list.visit(End::kFront, range.first, range.size(), [&reply = call.reply](Element item) {
    reply_element(reply, item);
    return true;
  });
}
constexpr Command kLrange = {.name = "lrange",
                             .run = lrange,
                             .arity = 4,
                             .flags = kReadOnly,
                             .keys = {key_at(1, kRO | kAccess)},
                             .syntax = "key start:int stop:int",
                             .summary = "Returns a part of a List.",
                             .since = "1.0.0",
                             .complexity = "O(items returned + distance from the nearer end)"};

std::optional<size_t> to_index(std::string_view text, size_t size) {
  const int64_t given = to_integer(text);
  const size_t index = static_cast<size_t>(given) + (given < 0 ? size : 0);
  return index < size ? std::optional(index) : std::nullopt;
}

void lindex(Call& call) {
  const auto list = call.read<List>(call.key());
  const auto index = list ? to_index(call[2], list->size()) : std::nullopt;
  index ? reply_element(call.reply, list->at(*index)) : call.reply.null();
}
constexpr Command kLindex = {.name = "lindex",
                             .run = lindex,
                             .arity = 3,
                             .flags = kReadOnly | kBrief,
                             .keys = {key_at(1, kRO | kAccess)},
                             .syntax = "key index:int",
                             .summary = "Returns the item at an index.",
                             .since = "1.0.0",
                             .complexity = "O(distance from the nearer end)"};

void lset(Call& call) {
  auto list = call.edit<List>(call.key());
  if (!list) fail("no such key");
  const auto index = to_index(call[2], list->size());
  if (!index) fail("index out of range");
  list->set(*index, call[3]);
  list.changed(Event::kLset);
  call.reply.ok();
}
constexpr Command kLset = {.name = "lset",
                           .run = lset,
                           .arity = 4,
                           .flags = kWrite | kDenyOom | kBrief,
                           .keys = {key_at(1, kRW | kUpdate)},
                           .syntax = "key index:int element",
                           .summary = "Replaces the item at an index.",
                           .since = "1.0.0",
                           .complexity = "O(distance from the nearer end)"};

void linsert(Call& call) {
  const bool after = to_choice(call[2], "after", "before");
  auto list = call.edit<List>(call.key());
  if (!list) return call.reply.integer(0);
  const Element pivot = Element::parse(call[3]);
  size_t index = 0;
  list->visit(End::kFront, 0, list->size(),
              [&](Element item) { return item != pivot && ++index != 0; });
  if (index == list->size()) return call.reply.integer(-1);
  list->insert(index + (after ? 1 : 0), call[4]);
  list.changed(Event::kLinsert);
  call.reply.count(list->size());
}
constexpr Command kLinsert = {.name = "linsert",
                              .run = linsert,
                              .arity = 5,
                              .flags = kWrite | kDenyOom,
                              .keys = {key_at(1, kRW | kInsert)},
                              .syntax = "key <BEFORE | AFTER> pivot element",
                              .summary = "Adds an item beside the first that equals the pivot.",
                              .since = "2.2.0",
                              .complexity = "O(length)"};

// Zero stands for no limit.
size_t or_all(uint64_t limit) { return limit == 0 ? std::numeric_limits<size_t>::max() : limit; }

void lpos(Call& call) {
  int64_t rank = 1;
  std::optional<size_t> count;
  size_t most_compared = 0;
  for (Options options(call.from(3)); !options.done();) {
    if (options.take("rank", 1)) {
      rank = to_integer_in(options.next(), -kMaxInt64, kMaxInt64);
      if (rank == 0) {
        fail(
            "RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use "
            "negative to start from the end of the list");
      }
    } else if (options.take("count", 1)) {
      count = or_all(to_count(options.next(), "COUNT can't be negative"));
    } else if (options.take("maxlen", 1)) {
      most_compared = to_count(options.next(), "MAXLEN can't be negative");
    } else {
      fail_syntax();
    }
  }
  const List list = call.read<List>(call.key()).or_empty();
  const Element wanted = Element::parse(call[2]);
  std::vector<size_t> found;
  int64_t to_skip = std::abs(rank) - 1;
  size_t seen = 0;
  list.visit(rank > 0 ? End::kFront : End::kBack, 0, std::min(or_all(most_compared), list.size()),
             [&](Element item) {
               ++seen;
               if (item == wanted && to_skip-- <= 0)
                 found.push_back(rank > 0 ? seen - 1 : list.size() - seen);
               return found.size() < count.value_or(1);
             });
  if (count) call.reply.array(found.size());
  if (!count && found.empty()) call.reply.null();
  for (const size_t index : found) call.reply.count(index);
}
constexpr Command kLpos = {
    .name = "lpos",
    .run = lpos,
    .arity = -3,
    .flags = kReadOnly,
    .keys = {key_at(1, kRO | kAccess)},
    .syntax = "key element [RANK rank:int] [COUNT num-matches:int] [MAXLEN len:int]",
    .summary = "Finds the indexes of an item.",
    .since = "6.0.6",
    .complexity = "O(length)"};

void lrem(Call& call) {
  const int64_t count = to_integer_in(call[2], -kMaxInt64, kMaxInt64);
  auto list = call.edit<List>(call.key());
  const size_t removed =
      !list ? 0
            : list->remove(Element::parse(call[3]), count < 0 ? End::kBack : End::kFront,
                           or_all(static_cast<uint64_t>(std::abs(count))));
  if (removed > 0) list.changed(Event::kLrem);
  call.reply.count(removed);
}
constexpr Command kLrem = {
    .name = "lrem",
    .run = lrem,
    .arity = 4,
    .flags = kWrite,
    .keys = {key_at(1, kRW | kDelete)},
    .syntax = "key count:int element",
    .summary = "Removes equal items: from the back for a negative count, and all for zero.",
    .since = "1.0.0",
    .complexity = "O(length)"};

void ltrim(Call& call) {
  const int64_t first = to_integer(call[2]);
  const int64_t last = to_integer(call[3]);
  if (auto list = call.edit<List>(call.key())) {
    List items = *list;
    const Range kept = index_range(first, last, items.size());
    items.drop(End::kBack, items.size() - kept.end);
    items.drop(End::kFront, kept.first);
    list.changed(Event::kLtrim);
  }
  call.reply.ok();
}
constexpr Command kLtrim = {.name = "ltrim",
                            .run = ltrim,
                            .arity = 4,
                            .flags = kWrite | kBrief,
                            .keys = {key_at(1, kRW | kDelete)},
                            .syntax = "key start:int stop:int",
                            .summary = "Keeps only a part of a List.",
                            .since = "1.0.0",
                            .complexity = "O(items removed)",
                            .look_ahead = look_at_ends};

}  // namespace

void add_list_commands(CommandTable& table) {
  table.add(kListGroup, {kLpush, kRpush, kLpushx, kRpushx, kLlen, kLrange, kLindex, kLset, kLinsert,
                         kLpos, kLrem, kLtrim});
}

}  // namespace pith
