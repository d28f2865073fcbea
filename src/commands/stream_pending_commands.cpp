// Listing, acknowledging and releasing the pending entries of a group.

#include "pith/commands/replies.h"
#include "pith/commands/stream_support.h"

namespace pith {
namespace {

void xack(Call& call) {
  EditHandle key = call.edit(call.key(), true);
  Stream* const stream = stream_in(key);
  ConsumerGroup group = stream != nullptr ? stream->group(call[2]) : ConsumerGroup();
  if (!group) return call.reply.integer(0);
  size_t acknowledged = 0;
  for (const StreamId id : to_ids(call.from(3))) acknowledged += group.acknowledge(id) ? 1 : 0;
  if (acknowledged > 0) key.changed(Event::kUnannounced);
  call.reply.count(acknowledged);
}
constexpr Command kXack = {
    .name = "xack",
    .run = xack,
    .arity = -4,
    .flags = kWrite | kFast,
    .keys = {key_at(1, kRW | kUpdate)},
    .syntax = "key group id...",
    .summary = "Acknowledges entries for a group, and returns how many were pending.",
    .since = "5.0.0",
    .complexity = "O(log size) for each id"};

// The words of XNACK after the group.
struct Release {
  enum class Mode : uint8_t { kSilent, kFail, kFatal };

  explicit Release(Options options) {
    if (options.take("silent")) {
      mode = Mode::kSilent;
    } else if (options.take("fatal")) {
      mode = Mode::kFatal;
    } else if (!options.take("fail")) {
      fail("mode must be SILENT, FAIL, or FATAL");
    }
    while (!options.done()) take_option(options);
    if (ids.empty()) fail("syntax error, expected IDS keyword");
  }

  void take_option(Options& options) {
    if (options.take("ids", 1)) {
      const auto count = static_cast<size_t>(
          to_integer_in(options.next(), 1, INT32_MAX, "numids must be a positive integer"));
      if (count > options.left()) fail("number of IDs doesn't match numids");
      ids = options.rest().first(count);
      options = Options(options.rest().subspan(count));
    } else if (options.take("retrycount", 1)) {
      deliveries = to_integer(options.next());
      if (*deliveries < 0) fail("Invalid RETRYCOUNT value, must be >= 0");
    } else if (options.take("force")) {
      forces = true;
    } else {
      const std::string_view word = options.next();
      fail("Unrecognized XNACK option '{}'", excerpt(word, word.size()));
    }
  }

  int64_t deliveries_after(int64_t before) const {
    if (deliveries) return *deliveries;
    if (mode == Mode::kFatal) return kMaxInt64;
    return mode == Mode::kSilent ? std::max<int64_t>(0, before - 1) : before;
  }

  Mode mode = Mode::kFail;
  Arguments ids;
  std::optional<int64_t> deliveries;
  bool forces = false;
};

void xnack(Call& call) {
  EditHandle key = call.edit(call.key());
  ConsumerGroup group = existing_group(key, call[2]);
  const Release release{Options(call.from(3))};
  size_t released = 0;
  for (const StreamId id : to_ids(release.ids)) {
    const PendingEntry* const pending = group.find(id);
    if (pending == nullptr && !(release.forces && stream_in(key)->entries().find(id))) continue;
    group.assign(id, {}, 0, release.deliveries_after(pending != nullptr ? pending->deliveries : 0));
    ++released;
  }
  if (released > 0) key.changed(Event::kUnannounced);
  call.reply.count(released);
}
constexpr Command kXnack = {
    .name = "xnack",
    .run = xnack,
    .arity = -7,
    .flags = kWrite | kFast,
    .keys = {key_at(1, kRW | kUpdate)},
    .syntax =
        "key group <SILENT | FAIL | FATAL> <IDS numids:int id...> [RETRYCOUNT count:int] [FORCE]",
    .summary = "Takes pending entries from their consumers, so that any other may claim them now.",
    .since = "8.8.0",
    .complexity = "O(log size) for each id"};

void reply_pending_summary(resp::Writer& reply, const ConsumerGroup& group) {
  reply.array(4);
  reply.count(group.pending().size());
  if (group.pending().empty()) {
    reply.null();
    reply.null();
    return reply.null_array();
  }
  reply_id(reply, group.pending().first()->id);
  reply_id(reply, group.pending().last()->id);
  size_t owners = 0;
  group.consumers().for_each(
      [&](Consumer consumer) { owners += consumer->pending.empty() ? 0 : 1; });
  reply.array(owners);
  group.consumers().for_each([&](Consumer consumer) {
    if (consumer->pending.empty()) return;
    reply.array(2);
    reply.bulk(consumer.name());
    reply_element(reply, Element::of(static_cast<int64_t>(consumer->pending.size())));
  });
}

void xpending(Call& call) {
  if (call.size() == 3) {
    return reply_pending_summary(call.reply, existing_group(call.read(call.key()), call[2]));
  }
  if (call.size() < 6 || call.size() > 9) fail_syntax();
  Options options(call.from(3));
  const int64_t least_idle = options.take("idle") ? to_integer(options.next()) : 0;
  if (options.left() < 3) fail_syntax();
  const Arguments words = options.rest();
  const int64_t limit = to_integer(words[2]);
  const StreamId low = to_range_start(words[0]);
  const StreamId high = to_range_end(words[1]);
  const ConsumerGroup group = existing_group(call.read(call.key()), call[2]);
  const Consumer owner = words.size() > 3 ? group.consumers().find(words[3]) : Consumer();
  if (limit <= 0 || (words.size() > 3 && !owner)) return call.reply.array(0);

  const UnixMillis now = call.now();
  std::vector<const PendingEntry*> found;
  found.reserve(16);
  group.visit(low, owner, [&](const PendingEntry& entry) {
    if (entry.id > high) return false;
    if (is_idle_for(entry, least_idle, now)) found.push_back(&entry);
    return std::ssize(found) < limit;
  });
  call.reply.array(found.size());
  for (const PendingEntry* const entry : found) {
    call.reply.array(4);
    reply_id(call.reply, entry->id);
    call.reply.bulk(entry->owner ? entry->owner.name() : "");
    call.reply.integer(entry->owner ? std::max<int64_t>(0, now - entry->delivered_at) : -1);
    call.reply.integer(entry->deliveries);
  }
}
constexpr Command kXpending = {
    .name = "xpending",
    .run = xpending,
    .arity = -3,
    .flags = kReadOnly,
    .keys = {key_at(1, kRO | kAccess)},
    .syntax = "key group [[IDLE min-idle-time:int] start end count:int [consumer]]",
    .summary = "Sums up the pending entries of a group, or lists a range of them.",
    .since = "5.0.0",
    .complexity = "O(consumers) to sum up, and O(log size + entries looked at) to list",
    .tips = "nondeterministic_output"};

}  // namespace

void add_stream_pending_commands(CommandTable& table) {
  table.add(kStreamGroup, {kXack, kXnack, kXpending});
}

}  // namespace pith
