// Moving pending entries to another consumer.

#include "pith/commands/stream_support.h"

namespace pith {
namespace {

void reply_claimed(resp::Writer& reply, std::span<const StreamEntry> entries, bool only_ids) {
  if (!only_ids) return reply_entries(reply, entries);
  reply.array(entries.size());
  for (const StreamEntry& entry : entries) reply_id(reply, entry.id);
}

// The words of XCLAIM after the least idle time.
struct Claim {
  Claim(Options options, UnixMillis now) : time(now) {
    ids.reserve(options.left());
    for (; !options.done(); options.next()) {
      const auto id = parse_id(options.rest().front());
      if (!id) break;
      ids.push_back(*id);
    }
    while (!options.done()) take_option(options, now);
    if (time < 0 || time > now) time = now;
  }

  void take_option(Options& options, UnixMillis now) {
    if (options.take("force")) {
      forces = true;
    } else if (options.take("justid")) {
      only_ids = true;
    } else if (options.take("idle", 1)) {
      const int64_t idle = to_integer(options.next(), "Invalid IDLE option argument for XCLAIM");
      time = now - std::max<int64_t>(0, idle);
    } else if (options.take("time", 1)) {
      time = to_integer(options.next(), "Invalid TIME option argument for XCLAIM");
    } else if (options.take("retrycount", 1)) {
      deliveries = to_integer(options.next(), "Invalid RETRYCOUNT option argument for XCLAIM");
    } else if (options.take("lastid", 1)) {
      last_id = to_id(options.next());
    } else {
      const std::string_view word = options.next();
      fail("Unrecognized XCLAIM option '{}'", excerpt(word, word.size()));
    }
  }

  int64_t deliveries_after(int64_t before) const {
    if (deliveries >= 0) return deliveries;
    return only_ids ? before : one_more(before);
  }

  std::vector<StreamId> ids;
  UnixMillis time;
  int64_t deliveries = -1;
  StreamId last_id;
  bool forces = false;
  bool only_ids = false;
};

void xclaim(Call& call) {
  EditHandle key = call.edit(call.key(), true);
  const ConsumerGroup group = existing_group(key, call[2]);
  const int64_t least_idle = to_integer(call[4], "Invalid min-idle-time argument for XCLAIM");
  const Claim claim(Options(call.from(5)), call.now());

  const StreamLog& log = stream_in(key)->entries();
  GroupEditor editor(call, key, group, call[3]);
  if (claim.last_id > group.position().last_id) {
    group.position().last_id = claim.last_id;
    editor.moved();
  }
  std::vector<StreamEntry> claimed;
  for (const StreamId id : claim.ids) {
    const PendingEntry* const pending = group.find(id);
    if (pending == nullptr && !claim.forces) continue;
    const auto entry = log.find(id);
    if (!entry) {
      if (pending != nullptr) editor.forget(id);
    } else if (pending == nullptr || is_idle_for(*pending, least_idle, call.now())) {
      const int64_t before = pending != nullptr ? pending->deliveries : 1;
      editor.deliver(id, claim.time, claim.deliveries_after(before));
      editor.mark_active();
      claimed.push_back(*entry);
    }
  }
  reply_claimed(call.reply, claimed, claim.only_ids);
}
constexpr Command kXclaim = {
    .name = "xclaim",
    .run = xclaim,
    .arity = -6,
    .flags = kWrite | kFast,
    .keys = {key_at(1, kRW | kUpdate)},
    .syntax =
        "key group consumer min-idle-time id... [IDLE milliseconds:int] "
        "[TIME unix-milliseconds:time] [RETRYCOUNT count:int] [FORCE] [JUSTID] [LASTID last-id]",
    .summary = "Gives a consumer those of some pending entries that have been idle long enough.",
    .since = "5.0.0",
    .complexity = "O(log size) for each id",
    .tips = "nondeterministic_output"};

void xautoclaim(Call& call) {
  constexpr int64_t kLooksPerEntry = 10;
  const int64_t least_idle = to_integer(call[4], "Invalid min-idle-time argument for XAUTOCLAIM");
  const StreamId start = to_range_start(call[5]);
  int64_t limit = 100;
  bool only_ids = false;
  for (Options options(call.from(6)); !options.done();) {
    if (options.take("count", 1)) {
      limit = to_integer_in(options.next(), 1, kMaxInt64 / 16, "COUNT must be > 0");
    } else if (options.take("justid")) {
      only_ids = true;
    } else {
      fail_syntax();
    }
  }
  EditHandle key = call.edit(call.key(), true);
  const ConsumerGroup group = existing_group(key, call[2]);

  const StreamLog& log = stream_in(key)->entries();
  std::vector<StreamEntry> claimed;
  std::vector<StreamId> lost;
  StreamId cursor;
  int64_t looks = limit * kLooksPerEntry;
  group.visit(start, {}, [&](const PendingEntry& pending) {
    if (looks-- == 0 || std::ssize(claimed) + std::ssize(lost) == limit) {
      cursor = pending.id;
      return false;
    }
    if (const auto entry = log.find(pending.id); !entry) {
      lost.push_back(pending.id);
    } else if (is_idle_for(pending, least_idle, call.now())) {
      claimed.push_back(*entry);
    }
    return true;
  });

  GroupEditor editor(call, key, group, call[3]);
  for (const StreamId id : lost) editor.forget(id);
  for (const StreamEntry& entry : claimed) {
    const int64_t before = group.find(entry.id)->deliveries;
    editor.deliver(entry.id, call.now(), only_ids ? before : one_more(before));
    editor.mark_active();
  }
  call.reply.array(3);
  reply_id(call.reply, cursor);
  reply_claimed(call.reply, claimed, only_ids);
  call.reply.array(lost.size());
  for (const StreamId id : lost) reply_id(call.reply, id);
}
constexpr Command kXautoclaim = {
    .name = "xautoclaim",
    .run = xautoclaim,
    .arity = -6,
    .flags = kWrite | kFast,
    .keys = {key_at(1, kRW | kDelete)},
    .syntax = "key group consumer min-idle-time start [COUNT count:int] [JUSTID]",
    .summary = "Gives a consumer the idle pending entries of a group, a few at a time.",
    .since = "6.2.0",
    .complexity = "O(count * log size)",
    .tips = "nondeterministic_output"};

}  // namespace

void add_stream_claim_commands(CommandTable& table) {
  table.add(kStreamGroup, {kXclaim, kXautoclaim});
}

}  // namespace pith
