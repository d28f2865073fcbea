// Reading Strings, and changing parts of them.

#include "pith/commands/all_commands.h"
#include "pith/commands/expiry_options.h"
#include "pith/commands/ranges.h"
#include "pith/commands/replies.h"
#include "pith/types/common_subsequence.h"

namespace pith {
namespace {

void check_size(const Call& call, uint64_t offset, size_t added) {
  if (offset + added > static_cast<uint64_t>(call.settings().max_bulk_length)) {
    fail("string exceeds maximum allowed size (proto-max-bulk-len)");
  }
}

void get(Call& call) { reply_string(call.reply, call.read<String>(call.key())); }
constexpr Command kGet = {.name = "get",
                          .run = get,
                          .arity = 2,
                          .flags = kReadOnly | kFast,
                          .keys = {key_at(1, kRO | kAccess)},
                          .syntax = "key",
                          .summary = "Returns a String.",
                          .since = "1.0.0"};

[[gnu::flatten]] void mget(Call& call) {
  call.reply.array(call.size() - 1);
  call.for_each_key(call.keys_from(1), [&](const Key& key, size_t) {
    const Handle value = call.read(key);
    value&& value.type() != Type::kString ? call.reply.null() : reply_string(call.reply, value);
  });
}
constexpr Command kMget = {
    .name = "mget",
    .run = mget,
    .arity = -2,
    .flags = kReadOnly | kFast,
    .keys = {keys_from(1, kRO | kAccess)},
    .syntax = "key...",
    .summary = "Returns several Strings, with null for a key that holds none.",
    .since = "1.0.0",
    .complexity = "O(keys)",
    .tips = "request_policy:multi_shard"};

void getdel(Call& call) {
  auto string = call.edit<String>(call.key(), true);
  reply_string(call.reply, string);
  if (string) delete_key(call, string);
}
constexpr Command kGetdel = {.name = "getdel",
                             .run = getdel,
                             .arity = 2,
                             .flags = kWrite | kFast,
                             .keys = {key_at(1, kRW | kAccess | kDelete)},
                             .syntax = "key",
                             .summary = "Returns a String and deletes it.",
                             .since = "6.2.0"};

void getex(Call& call) {
  ExpiryOption expiry;
  for (Options options(call.from(2)); !options.done();) {
    if (!expiry.take(options, ExpiryOption::Kind::kPersist)) fail_syntax();
  }
  auto string = call.edit<String>(call.key(), true);
  if (!string) return call.reply.null();
  const UnixMillis deadline = expiry.deadline(call);
  reply_string(call.reply, string);
  if (expiry.kind() != ExpiryOption::Kind::kNone) change_deadline(call, string, deadline);
}
constexpr Command kGetex = {
    .name = "getex",
    .run = getex,
    .arity = -2,
    .flags = kWrite | kFast,
    .keys = {key_at(1, kRW | kAccess | kUpdate)},
    .syntax =
        "key [EX seconds:int | PX milliseconds:int | EXAT unix-time-seconds:time | "
        "PXAT unix-time-milliseconds:time | PERSIST]",
    .summary = "Returns a String and changes its deadline.",
    .since = "6.2.0"};

void strlen(Call& call) {
  const auto string = call.read<String>(call.key());
  call.reply.count(string ? string->size() : 0);
}
constexpr Command kStrlen = {.name = "strlen",
                             .run = strlen,
                             .arity = 2,
                             .flags = kReadOnly | kFast,
                             .keys = {key_at(1, kRO)},
                             .syntax = "key",
                             .summary = "Returns the length of a String in bytes.",
                             .since = "2.2.0"};

void getrange(Call& call) {
  const int64_t first = to_integer(call[2]);
  const int64_t last = to_integer(call[3]);
  const auto string = call.read<String>(call.key());
  if (!string || is_backwards_from_end(first, last)) return call.reply.bulk("");
  const Range range = string_range(first, last, string->size());
  reply_string(call.reply, *string, range.first, range.size());
}
constexpr Command kGetrange = {.name = "getrange",
                               .run = getrange,
                               .arity = 4,
                               .flags = kReadOnly | kBrief,
                               .keys = {key_at(1, kRO | kAccess)},
                               .syntax = "key start:int end:int",
                               .summary = "Returns a part of a String.",
                               .since = "2.4.0",
                               .complexity = "O(bytes returned)"};
constexpr Command kSubstr = older_name("substr", "1.0.0", kGetrange, "`GETRANGE`");

void setrange(Call& call) {
  const int64_t offset = to_integer(call[2]);
  if (offset < 0) fail("offset is out of range");
  auto string = call.edit<String>(call.key());
  if (!call[3].empty()) {
    check_size(call, static_cast<uint64_t>(offset), call[3].size());
    string.create();
    string->write(static_cast<size_t>(offset), call[3]);
    string.changed(Event::kSetRange);
  }
  call.reply.count(string ? string->size() : 0);
}
constexpr Command kSetrange = {
    .name = "setrange",
    .run = setrange,
    .arity = 4,
    .flags = kWrite | kDenyOom | kBrief,
    .keys = {key_at(1, kRW | kUpdate)},
    .syntax = "key offset:int value",
    .summary = "Overwrites a part of a String, padding it with zeros if it is too short.",
    .since = "2.2.0",
    .complexity = "O(bytes written)"};

void append(Call& call) {
  auto string = call.edit<String>(call.key());
  const size_t size = string ? string->size() : 0;
  check_size(call, size, call[2].size());
  if (string) {
    string->write(size, call[2]);
  } else {
    string.store(NewString(call[2], call[1].size()).value(), kNoDeadline);
  }
  string.changed(Event::kAppend);
  call.reply.count(size + call[2].size());
}
constexpr Command kAppend = {.name = "append",
                             .run = append,
                             .arity = 3,
                             .flags = kWrite | kDenyOom | kFast,
                             .keys = {key_at(1, kRW | kInsert)},
                             .syntax = "key value",
                             .summary = "Adds bytes to the end of a String.",
                             .since = "2.0.0",
                             .complexity = "O(bytes added)"};

void reply_runs(resp::Writer& reply, std::vector<CommonRun> runs, int64_t shortest,
                bool with_lengths) {
  std::erase_if(runs, [&](const CommonRun& run) { return std::cmp_less(run.length, shortest); });
  reply.array(runs.size());
  for (const CommonRun& run : runs) {
    reply.array(with_lengths ? 3 : 2);
    for (const size_t start : {run.first_start, run.second_start}) {
      reply.array(2);
      reply.count(start);
      reply.count(start + run.length - 1);
    }
    if (with_lengths) reply.count(run.length);
  }
}

void lcs(Call& call) {
  const std::array<Handle, 2> keys = {call.read(call.key(1)), call.read(call.key(2))};
  __uint128_t cells = 1;
  for (const Handle& key : keys) {
    if (key && key.type() != Type::kString) fail("The specified keys must contain string values");
    if (key) cells *= key.as<String>().size() + 1;
  }
  bool only_length = false;
  bool as_runs = false;
  bool with_lengths = false;
  int64_t shortest = 0;
  for (Options options(call.from(3)); !options.done();) {
    if (options.take("len")) {
      only_length = true;
    } else if (options.take("idx")) {
      as_runs = true;
    } else if (options.take("withmatchlen")) {
      with_lengths = true;
    } else if (options.take("minmatchlen", 1)) {
      shortest = to_integer(options.next());
    } else {
      fail_syntax();
    }
  }
  if (only_length && as_runs) fail("If you want both the length and indexes, please just use IDX.");
  // Redis's limit, which bounds the time too.
  if (cells * 4 > static_cast<uint64_t>(call.settings().max_bulk_length)) {
    fail("Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
  }

  const auto text_of = [](const Handle& key) { return key ? key.as<String>().to_string() : ""; };
  const std::string first = text_of(keys[0]);
  const std::vector<CommonRun> runs = longest_common_subsequence(first, text_of(keys[1]));
  std::string common;
  for (size_t i = runs.size(); i-- > 0;) common.append(first, runs[i].first_start, runs[i].length);
  if (only_length) return call.reply.count(common.size());
  if (!as_runs) return call.reply.bulk(common);
  call.reply.map(2);
  call.reply.bulk("matches");
  reply_runs(call.reply, runs, shortest, with_lengths);
  call.reply.field("len", static_cast<int64_t>(common.size()));
}
constexpr Command kLcs = {
    .name = "lcs",
    .run = lcs,
    .arity = -3,
    .flags = kReadOnly,
    .keys = {key_range(1, 1, kRO | kAccess)},
    .syntax = "key1:key key2:key [LEN] [IDX] [MINMATCHLEN min-match-len:int] [WITHMATCHLEN]",
    .summary = "Finds the longest common subsequence of two Strings.",
    .since = "7.0.0",
    .complexity = "O(length of one * length of the other)"};

}  // namespace

void add_string_commands(CommandTable& table) {
  table.add(kStringGroup,
            {kGet, kMget, kGetdel, kGetex, kStrlen, kGetrange, kSubstr, kSetrange, kAppend, kLcs});
}

}  // namespace pith
