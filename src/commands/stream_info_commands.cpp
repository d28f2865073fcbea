// XINFO: what there is to know about a Stream, its groups and their consumers.

#include "pith/commands/replies.h"
#include "pith/commands/stream_support.h"

namespace pith {
namespace {

constexpr Command kXinfo = {
    .name = "xinfo", .arity = -2, .summary = "Describes a Stream.", .since = "5.0.0"};

void count_field(resp::Writer& reply, std::string_view name, size_t count) {
  reply.bulk(name);
  reply.count(count);
}

void id_field(resp::Writer& reply, std::string_view name, StreamId id) {
  reply.field(name, IdText(id).view());
}

void optional_field(resp::Writer& reply, std::string_view name, std::optional<int64_t> value) {
  reply.bulk(name);
  value ? reply.integer(*value) : reply.null();
}

void entry_field(resp::Writer& reply, std::string_view name, std::span<const StreamEntry> found) {
  reply.bulk(name);
  found.empty() ? reply.null() : reply_entry(reply, found.front());
}

constexpr size_t kPositionFields = 3;
void position_fields(resp::Writer& reply, const Stream& stream, const GroupPosition& position) {
  id_field(reply, "last-delivered-id", position.last_id);
  optional_field(reply, "entries-read", position.entries_read);
  optional_field(reply, "lag", stream.lag(position));
}

constexpr size_t kStreamFields = 13;
void stream_fields(resp::Writer& reply, const Stream& stream) {
  count_field(reply, "length", stream.size());
  // The blocks, and the nodes of the tree that finds them.
  count_field(reply, "radix-tree-keys", stream.entries().block_count());
  count_field(reply, "radix-tree-nodes", stream.entries().index_node_count());
  id_field(reply, "last-generated-id", stream.history().last_id);
  id_field(reply, "max-deleted-entry-id", stream.history().max_deleted_id);
  reply.field("entries-added", stream.history().entries_added);
  id_field(reply, "recorded-first-entry-id", stream.entries().first_id());
  const IdempotencyTable& idempotency = stream.idempotency();
  count_field(reply, "idmp-duration", idempotency.limits().seconds);
  count_field(reply, "idmp-maxsize", idempotency.limits().per_producer);
  count_field(reply, "pids-tracked", idempotency.producer_count());
  count_field(reply, "iids-tracked", idempotency.size());
  count_field(reply, "iids-added", idempotency.added_count());
  count_field(reply, "iids-duplicates", idempotency.duplicate_count());
}

// The first pending entries of a consumer or, if that is nothing, of the group.
void pending_field(resp::Writer& reply, const ConsumerGroup& group, Consumer owner, size_t limit) {
  size_t left = std::min(limit, owner ? owner->pending.size() : group.pending().size());
  reply.bulk("pending");
  reply.array(left);
  group.visit(StreamId::min(), owner, [&](const PendingEntry& entry) {
    reply.array(owner ? 3 : 4);
    reply_id(reply, entry.id);
    if (!owner) reply.bulk(entry.owner ? entry.owner.name() : "");
    reply.integer(entry.delivered_at);
    reply.integer(entry.deliveries);
    return --left > 0;
  });
}

void reply_whole_group(resp::Writer& reply, const Stream& stream, const ConsumerGroup& group,
                       size_t limit) {
  reply.map(kPositionFields + 5);
  reply.field("name", group.name());
  position_fields(reply, stream, group.position());
  count_field(reply, "pel-count", group.pending().size());
  count_field(reply, "nacked-count", group.released_count());
  pending_field(reply, group, {}, limit);
  reply.bulk("consumers");
  reply.array(group.consumers().size());
  group.consumers().for_each([&](Consumer consumer) {
    reply.map(5);
    reply.field("name", consumer.name());
    reply.field("seen-time", consumer->seen_at);
    reply.field("active-time", consumer->active_at);
    count_field(reply, "pel-count", consumer->pending.size());
    pending_field(reply, group, consumer, limit);
  });
}

// How many items of each list `FULL [COUNT n]` asks for.
size_t to_full_limit(const Call& call) {
  constexpr size_t kUsual = 10;
  Options options(call.from(3));
  if (!options.take("full")) fail_subcommand_arity(call);
  if (options.done()) return kUsual;
  if (options.left() != 2 || !options.take("count")) fail_subcommand_arity(call);
  const int64_t count = to_integer(options.next());
  if (count < 0) return kUsual;
  return count == 0 ? kAllEntries : static_cast<size_t>(count);
}

void describe_stream(Call& call) {
  Stream& stream = existing_stream(call.read(call.key(2)));
  const bool is_full = call.size() > 3;
  const size_t limit = is_full ? to_full_limit(call) : 1;
  stream.expire_tokens(call.now(), kAllEntries);
  const auto oldest = stream.entries().ascending(StreamId::min(), StreamId::max(), limit);
  resp::Writer& reply = call.reply;
  reply.map(kStreamFields + (is_full ? 2 : 3));
  stream_fields(reply, stream);
  if (!is_full) {
    count_field(reply, "groups", stream.group_count());
    entry_field(reply, "first-entry", oldest);
    return entry_field(reply, "last-entry",
                       stream.entries().descending(StreamId::min(), StreamId::max(), 1));
  }
  reply.bulk("entries");
  reply_entries(reply, oldest);
  reply.bulk("groups");
  reply.array(stream.group_count());
  stream.for_each_group(
      [&](ConsumerGroup group) { reply_whole_group(reply, stream, group, limit); });
}
constexpr Command kStream = {
    .name = "xinfo|stream",
    .run = describe_stream,
    .arity = -3,
    .flags = kReadOnly,
    .keys = {key_at(2, kRO | kAccess)},
    .syntax = "key [FULL [COUNT count:int]]",
    .summary = "Returns a Stream's counters and ends or, with FULL, its entries and groups.",
    .since = "5.0.0",
    .complexity = "O(items returned)"};

void describe_groups(Call& call) {
  Stream& stream = existing_stream(call.read(call.key(2)));
  resp::Writer& reply = call.reply;
  reply.array(stream.group_count());
  stream.for_each_group([&](ConsumerGroup group) {
    reply.map(3 + kPositionFields);
    reply.field("name", group.name());
    count_field(reply, "consumers", group.consumers().size());
    count_field(reply, "pending", group.pending().size());
    position_fields(reply, stream, group.position());
  });
}
constexpr Command kGroups = {.name = "xinfo|groups",
                             .run = describe_groups,
                             .arity = 3,
                             .flags = kReadOnly,
                             .keys = {key_at(2, kRO | kAccess)},
                             .syntax = "key",
                             .summary = "Lists the groups of a Stream, and how far each has read.",
                             .since = "5.0.0",
                             .complexity = "O(groups)"};

void describe_consumers(Call& call) {
  const ConsumerGroup group = existing_stream(call.read(call.key(2))).group(call[3]);
  if (!group) fail_no_group(call[2], call[3]);
  const auto since = [&](UnixMillis time) {
    return time == ConsumerState::kNever ? -1 : std::max<int64_t>(0, call.now() - time);
  };
  resp::Writer& reply = call.reply;
  reply.array(group.consumers().size());
  group.consumers().for_each([&](Consumer consumer) {
    reply.map(4);
    reply.field("name", consumer.name());
    count_field(reply, "pending", consumer->pending.size());
    reply.field("idle", since(consumer->seen_at));
    reply.field("inactive", since(consumer->active_at));
  });
}
constexpr Command kConsumers = {.name = "xinfo|consumers",
                                .run = describe_consumers,
                                .arity = 4,
                                .flags = kReadOnly,
                                .keys = {key_at(2, kRO | kAccess)},
                                .syntax = "key group",
                                .summary = "Lists the consumers of a group, and how idle each is.",
                                .since = "5.0.0",
                                .complexity = "O(consumers)",
                                .tips = "nondeterministic_output"};

}  // namespace

void add_stream_info_commands(CommandTable& table) {
  table.add(kStreamGroup,
            {kXinfo, kStream, kGroups, kConsumers, help_command("xinfo|help", "5.0.0")});
}

}  // namespace pith
