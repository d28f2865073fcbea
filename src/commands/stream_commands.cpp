// The entries of one Stream: ranges, deletions and the counters behind them.

#include "pith/commands/all_commands.h"
#include "pith/commands/stream_support.h"

namespace pith {
namespace {

void xlen(Call& call) {
  const Stream* const stream = stream_in(call.read(call.key()));
  call.reply.count(stream != nullptr ? stream->size() : 0);
}
constexpr Command kXlen = {.name = "xlen",
                           .run = xlen,
                           .arity = 2,
                           .flags = kReadOnly | kFast,
                           .keys = {key_at(1, kRO)},
                           .syntax = "key",
                           .summary = "Returns how many entries a Stream has.",
                           .since = "5.0.0"};

void reply_range(Call& call, bool is_reversed) {
  const StreamId low = to_range_start(call[is_reversed ? 3 : 2]);
  const StreamId high = to_range_end(call[is_reversed ? 2 : 3]);
  size_t limit = kAllEntries;
  for (Options options(call.from(4)); !options.done();) {
    if (!options.take("count", 1)) fail_syntax();
    limit = static_cast<size_t>(std::max<int64_t>(0, to_integer(options.next())));
  }
  const Stream* const stream = stream_in(call.read(call.key()));
  if (stream == nullptr) return call.reply.array(0);
  if (limit == 0) return call.reply.null_array();
  const StreamLog& log = stream->entries();
  reply_entries(call.reply,
                is_reversed ? log.descending(low, high, limit) : log.ascending(low, high, limit));
}
constexpr Command kXrange = {.name = "xrange",
                             .run = [](Call& call) { reply_range(call, false); },
                             .arity = -4,
                             .flags = kReadOnly,
                             .keys = {key_at(1, kRO | kAccess)},
                             .syntax = "key start end [COUNT count:int]",
                             .summary = "Returns the entries of a Stream between two ids.",
                             .since = "5.0.0",
                             .complexity = "O(log size + entries returned)"};
constexpr Command kXrevrange = {
    .name = "xrevrange",
    .run = [](Call& call) { reply_range(call, true); },
    .arity = -4,
    .flags = kReadOnly,
    .keys = {key_at(1, kRO | kAccess)},
    .syntax = "key end start [COUNT count:int]",
    .summary = "Returns the entries of a Stream between two ids, newest first.",
    .since = "5.0.0",
    .complexity = "O(log size + entries returned)"};

void xdel(Call& call) {
  EditHandle key = call.edit(call.key());
  Stream* const stream = stream_in(key);
  if (stream == nullptr) return call.reply.integer(0);
  const size_t before = stream->size();
  for (const StreamId id : to_ids(call.from(2))) stream->remove(id, References::kKeep);
  if (stream->size() < before) key.changed(Event::kXdel);
  call.reply.count(before - stream->size());
}
constexpr Command kXdel = {.name = "xdel",
                           .run = xdel,
                           .arity = -3,
                           .flags = kWrite | kFast,
                           .keys = {key_at(1, kRW | kDelete)},
                           .syntax = "key id...",
                           .summary = "Removes entries from a Stream, and returns how many.",
                           .since = "5.0.0",
                           .complexity = "O(log size) for each id"};

// The options of XDELEX and XACKDEL.
struct Deletion {
  explicit Deletion(Arguments words) {
    std::optional<References> given;
    for (Options options(words); !options.done();) {
      if (!given) {
        given = take_references(options);
        if (given) continue;
      }
      if (!options.take("ids", 1)) fail_syntax();
      const auto count = static_cast<size_t>(
          to_integer_in(options.next(), 1, kMaxInt64, "Number of IDs must be a positive integer"));
      if (count > options.left()) fail("The `numids` parameter must match the number of arguments");
      ids = options.rest().first(count);
      options = Options(options.rest().subspan(count));
    }
    if (ids.empty()) fail("IDS option is required");
    references = given.value_or(References::kKeep);
  }

  References references;
  Arguments ids;
};

// How each id fares, in the replies of both.
constexpr int64_t kNotFound = -1;
constexpr int64_t kDeleted = 1;
constexpr int64_t kStillNeeded = 2;

void reply_none_found(resp::Writer& reply, size_t count) {
  reply.array(count);
  for (size_t i = 0; i < count; ++i) reply.integer(kNotFound);
}

void xdelex(Call& call) {
  EditHandle key = call.edit(call.key());
  Stream* const stream = stream_in(key);
  const Deletion deletion(call.from(2));
  if (stream == nullptr) return reply_none_found(call.reply, deletion.ids.size());
  const std::vector<StreamId> ids = to_ids(deletion.ids);
  const size_t before = stream->size();
  bool forgets_pending = false;
  call.reply.array(ids.size());
  for (const StreamId id : ids) {
    forgets_pending |= deletion.references == References::kDelete && stream->is_pending(id);
    switch (stream->remove(id, deletion.references)) {
      case Stream::Removal::kMissing: call.reply.integer(kNotFound); break;
      case Stream::Removal::kRemoved: call.reply.integer(kDeleted); break;
      case Stream::Removal::kStillNeeded: call.reply.integer(kStillNeeded); break;
    }
  }
  if (stream->size() < before) return key.changed(Event::kXdel);
  if (forgets_pending) key.changed(Event::kUnannounced);
}
constexpr Command kXdelex = {
    .name = "xdelex",
    .run = xdelex,
    .arity = -5,
    .flags = kWrite | kFast,
    .keys = {key_at(1, kRW | kDelete)},
    .syntax = "key [KEEPREF | DELREF | ACKED] <IDS numids:int id...>",
    .summary = "Removes entries from a Stream, with a choice about the groups that need them.",
    .since = "8.2.0",
    .complexity = "O(log size) for each id and, with DELREF or ACKED, each group"};

void xackdel(Call& call) {
  EditHandle key = call.edit(call.key(), true);
  Stream* const stream = stream_in(key);
  const Deletion deletion(call.from(3));
  ConsumerGroup group = stream != nullptr ? stream->group(call[2]) : ConsumerGroup();
  if (!group) return reply_none_found(call.reply, deletion.ids.size());
  const std::vector<StreamId> ids = to_ids(deletion.ids);
  const size_t size_before = stream->size();
  const size_t pending_before = group.pending().size();
  call.reply.array(ids.size());
  for (const StreamId id : ids) {
    if (!group.acknowledge(id)) {
      call.reply.integer(kNotFound);
      continue;
    }
    const bool stays = stream->remove(id, deletion.references) == Stream::Removal::kStillNeeded;
    call.reply.integer(stays ? kStillNeeded : kDeleted);
  }
  if (stream->size() < size_before) return key.changed(Event::kXdel);
  if (group.pending().size() < pending_before) key.changed(Event::kUnannounced);
}
constexpr Command kXackdel = {
    .name = "xackdel",
    .run = xackdel,
    .arity = -6,
    .flags = kWrite | kFast,
    .keys = {key_at(1, kRW | kUpdate | kDelete)},
    .syntax = "key group [KEEPREF | DELREF | ACKED] <IDS numids:int id...>",
    .summary = "Acknowledges pending entries, and removes them from the Stream.",
    .since = "8.2.0",
    .complexity = "O(log size) for each id and, with DELREF or ACKED, each group"};

void xsetid(Call& call) {
  const StreamId last_id = to_id(call[2]);
  std::optional<int64_t> added;
  StreamId max_deleted_id;
  for (Options options(call.from(3)); !options.done();) {
    if (options.take("entriesadded", 1)) {
      added = to_integer(options.next());
      if (*added < 0) fail("entries_added must be positive");
    } else if (options.take("maxdeletedid", 1)) {
      max_deleted_id = to_id(options.next());
      if (last_id < max_deleted_id) {
        fail("The ID specified in XSETID is smaller than the provided max_deleted_entry_id");
      }
    } else {
      fail_syntax();
    }
  }
  EditHandle key = call.edit(call.key());
  Stream& stream = existing_stream(key);
  const Stream::History before = stream.history();
  if (last_id < before.max_deleted_id) {
    fail("The ID specified in XSETID is smaller than current max_deleted_entry_id");
  }
  if (last_id < before.last_id &&
      !stream.entries().ascending(last_id.next(), StreamId::max(), 1).empty()) {
    fail("The ID specified in XSETID is smaller than the target stream top item");
  }
  if (added && static_cast<size_t>(*added) < stream.size()) {
    fail("The entries_added specified in XSETID is smaller than the target stream length");
  }
  if (max_deleted_id == StreamId::min()) max_deleted_id = before.max_deleted_id;
  stream.set_history({last_id, max_deleted_id, added.value_or(before.entries_added)});
  key.changed(Event::kXsetId);
  call.reply.ok();
}
constexpr Command kXsetid = {
    .name = "xsetid",
    .run = xsetid,
    .arity = -3,
    .flags = kWrite | kDenyOom | kFast,
    .keys = {key_at(1, kRW | kUpdate)},
    .syntax = "key last-id [ENTRIESADDED entries-added:int] [MAXDELETEDID max-deleted-id]",
    .summary = "Sets the last id of a Stream, and its counters.",
    .since = "5.0.0"};

}  // namespace

void add_stream_commands(CommandTable& table) {
  add_stream_append_commands(table);
  table.add(kStreamGroup, {kXlen, kXrange, kXrevrange, kXdel, kXdelex, kXackdel, kXsetid});
  add_stream_read_commands(table);
  add_stream_group_commands(table);
  add_stream_pending_commands(table);
  add_stream_claim_commands(table);
  add_stream_info_commands(table);
}

}  // namespace pith
