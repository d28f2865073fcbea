// Ids and entries as text.

#include "pith/commands/replies.h"
#include "pith/commands/stream_support.h"

namespace pith {
IdText::IdText(StreamId id) {
  char* const dash = write_unsigned(text_.data(), id.millis);
  *dash = '-';
  size_ = static_cast<size_t>(write_unsigned(dash + 1, id.sequence) - text_.data());
}

[[gnu::flatten]] void reply_id_and_fields(resp::Writer& reply, const StreamEntry& entry) {
  reply_id(reply, entry.id);
  reply.array(entry.pair_count() * 2);
  entry.for_each_field([&](std::string_view name, Element value) {
    reply.bulk(name);
    reply_element(reply, value);
  });
}

void reply_entry(resp::Writer& reply, const StreamEntry& entry) {
  reply.array(2);
  reply_id_and_fields(reply, entry);
}

void reply_entries(resp::Writer& reply, std::span<const StreamEntry> entries) {
  reply.array(entries.size());
  for (const StreamEntry& entry : entries) reply_entry(reply, entry);
}

}  // namespace pith
