// Ids and entries as text, which is most of the work of reading a Stream.

#include "pith/commands/replies.h"
#include "pith/commands/stream_support.h"

namespace pith {
namespace {

constexpr uint64_t kEightDigits = 100'000'000;
constexpr uint64_t kZeroCharacters = 0x3030303030303030;

// The digits of a number below kEightDigits, a byte each and the highest first. Each step halves
// every lane of the word, dividing by multiplication.
uint64_t eight_digits(uint64_t number) {
  const uint64_t fours = number / 10'000 | (number % 10'000) << 32;
  const uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007f0000007f;
  const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
  return tens | (twos - tens * 10) << 8;
}

// Writes a number below kEightDigits, and may write 8 bytes however few it needs.
[[gnu::always_inline]] inline char* write_short_decimal(char* to, uint64_t number) {
  const uint64_t digits = eight_digits(number);
  const int zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
  store(to, (digits | kZeroCharacters) >> (8 * zeros));
  return to + 8 - zeros;
}

char* write_decimal(char* to, uint64_t number) {
  if (number < kEightDigits) return write_short_decimal(to, number);
  to = write_decimal(to, number / kEightDigits);
  store(to, eight_digits(number % kEightDigits) | kZeroCharacters);
  return to + 8;
}

// The same bytes as reply_element(), without the copy for the small integers that most are.
[[gnu::always_inline]] inline void reply_value(resp::Writer& reply, Element value) {
  if (!value.is_integer()) return reply.bulk(value.word());
  const auto number = static_cast<uint64_t>(value.integer());
  if (number >= kEightDigits) return reply_element(reply, value);
  char* const head = reply.buffer().reserve(16);
  char* const digits = copy_bytes(head, "$0\r\n");
  char* const end = write_short_decimal(digits, number);
  head[1] = static_cast<char>('0' + (end - digits));
  reply.buffer().commit(copy_bytes(end, "\r\n"));
}

}  // namespace

IdText::IdText(StreamId id) {
  char* const dash = write_decimal(text_.data(), id.millis);
  *dash = '-';
  size_ = static_cast<size_t>(write_decimal(dash + 1, id.sequence) - text_.data());
}

[[gnu::flatten]] void reply_id_and_fields(resp::Writer& reply, const StreamEntry& entry) {
  reply_id(reply, entry.id);
  reply.array(entry.pair_count() * 2);
  entry.for_each_field([&](std::string_view name, Element value) {
    reply.bulk(name);
    reply_value(reply, value);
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
