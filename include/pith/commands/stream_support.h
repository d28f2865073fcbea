#pragma once

// What the files of Stream commands share.

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "pith/dispatch/call.h"
#include "pith/types/box.h"
#include "pith/types/stream.h"

namespace pith {

/// The parts of add_stream_commands().
void add_stream_append_commands(CommandTable& table);
void add_stream_read_commands(CommandTable& table);
void add_stream_group_commands(CommandTable& table);
void add_stream_pending_commands(CommandTable& table);
void add_stream_claim_commands(CommandTable& table);
void add_stream_info_commands(CommandTable& table);

inline constexpr size_t kAllEntries = std::numeric_limits<size_t>::max();

/// The key's Stream, or null if the key does not exist. Throws WrongType. It stays where it is
/// while the key holds it.
[[gnu::always_inline]] inline Stream* stream_in(const Handle& key) {
  key.expect<Stream>();
  return key ? &Box<Stream>::open(key.record().data()) : nullptr;
}

/// The same, but fails if the key does not exist.
Stream& existing_stream(const Handle& key);

/// Makes a key that does not exist an empty Stream.
Stream& create_stream(const Call& call, EditHandle& key);

/// The group of that name. Fails if there is no such key or group, with `context` after the error.
ConsumerGroup existing_group(const Handle& key, std::string_view name,
                             std::string_view context = "");

/// The error of XGROUP and XINFO for a group that a Stream lacks.
[[noreturn]] void fail_no_group(std::string_view key, std::string_view group);

/// Reads "millis-sequence", or "millis" alone, which then has `missing_sequence`.
std::optional<StreamId> parse_id(std::string_view text, uint64_t missing_sequence = 0);

/// The same, but fails for bad text.
StreamId to_id(std::string_view text, uint64_t missing_sequence = 0);
std::vector<StreamId> to_ids(Arguments texts);

/// The same, and "-" and "+" are the lowest and the highest id.
StreamId to_id_or_end(std::string_view text, uint64_t missing_sequence = 0);

/// The lowest and the highest id of a range. "(" before an id leaves it out.
StreamId to_range_start(std::string_view text);
StreamId to_range_end(std::string_view text);

/// Takes KEEPREF, DELREF or ACKED, if one is next.
std::optional<References> take_references(Options& options);

/// The text of an id.
class IdText {
 public:
  explicit IdText(StreamId id);
  std::string_view view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 2 * kMaxIntegerLength + 1> text_;
  size_t size_;
};

inline void reply_id(resp::Writer& reply, StreamId id) { reply.bulk(IdText(id).view()); }

/// An entry's id and its fields, as two elements of an array that the caller has begun.
void reply_id_and_fields(resp::Writer& reply, const StreamEntry& entry);

/// An entry, and an array of entries.
void reply_entry(resp::Writer& reply, const StreamEntry& entry);
void reply_entries(resp::Writer& reply, std::span<const StreamEntry> entries);

/// Changes a group for one of its consumers, and states each change in a form that does not depend
/// on the clock. The command must not fail once it has made one of these.
class GroupEditor {
 public:
  /// Creates the consumer if need be, and notes that it was seen.
  GroupEditor(const Call& call, EditHandle& key, ConsumerGroup group, std::string_view consumer);

  Consumer consumer() const { return consumer_; }

  /// Makes an entry of the Stream pending for the consumer.
  void deliver(StreamId id, UnixMillis time, int64_t deliveries);

  /// Forgets a pending entry that the Stream no longer has.
  void forget(StreamId id);

  /// Says that the group's position has changed.
  void moved();

  /// Notes that the consumer got entries.
  void mark_active() { consumer_->active_at = call_.now(); }

 private:
  void changed();

  const Call& call_;
  EditHandle& key_;
  ConsumerGroup group_;
  Consumer consumer_;
  bool has_changed_ = false;
};

/// A count of deliveries after one more. It stops at the highest integer.
inline int64_t one_more(int64_t deliveries) {
  return deliveries + (deliveries < kMaxInt64 ? 1 : 0);
}

/// Whether a pending entry has been idle for that long. One that was released always has.
inline bool is_idle_for(const PendingEntry& entry, int64_t millis, UnixMillis now) {
  return millis <= 0 || !entry.owner || now - entry.delivered_at >= millis;
}

}  // namespace pith
