#include "pith/containers/stream_block.h"

#include <memory>

namespace pith {
namespace {

constexpr uint8_t kNextSequence = 0;
constexpr uint8_t kMillisFollow = 62;
constexpr uint8_t kBothFollow = 63;
constexpr uint8_t kStepBits = 63;

using RunLink = uint32_t;

// May write 8 bytes, however few it needs.
[[gnu::always_inline]] inline char* write_number(char* to, uint64_t number) {
  if (number >> 56 != 0) [[unlikely]] {
    *to = 0;
    store(to + 1, number);
    return to + 9;
  }
  const auto width = (static_cast<unsigned>(std::bit_width(number | 1)) + 6) / 7;
  store(to, (number * 2 + 1) << (width - 1));
  return to + width;
}

[[gnu::always_inline]] inline char* write_word(char* to, std::string_view word) {
  return copy_bytes(write_number(to, word.size() * 2), word);
}

char* write_names(char* to, StreamFields fields) {
  to = write_number(to, fields.size() / 2);
  for (size_t i = 0; i < fields.size(); i += 2) to = write_word(to, fields[i]);
  return to;
}

char* write_tag_and_id(char* to, uint8_t flags, StreamId before, StreamId id) {
  const uint64_t later = id.millis - before.millis;
  if (later == 0 && id.sequence == before.sequence + 1) {
    *to = static_cast<char>(flags | kNextSequence);
    return to + 1;
  }
  if (id.sequence == 0 && later > 0 && later < kMillisFollow) {
    *to = static_cast<char>(flags | later);
    return to + 1;
  }
  *to = static_cast<char>(flags | (id.sequence == 0 ? kMillisFollow : kBothFollow));
  to = write_number(to + 1, later);
  return id.sequence == 0 ? to : write_number(to, id.sequence);
}

[[gnu::always_inline]] inline StreamId read_tag_and_id(PackedReader& reader, StreamId before) {
  const uint8_t step = load<uint8_t>(reader.at++) & kStepBits;
  if (step == kNextSequence) return {before.millis, before.sequence + 1};
  if (step < kMillisFollow) return {before.millis + step, 0};
  const uint64_t millis = before.millis + reader.number();
  return {millis, step == kBothFollow ? reader.number() : 0};
}

// Weights are sizes in the listpack format of an RDB file.
[[gnu::always_inline]] inline size_t integer_weight(int64_t value) {
  if (value >= -4096 && value < 4096) return value >= 0 && value < 128 ? 2 : 3;
  const size_t width = signed_width(value);
  return width <= 4 ? width + 2 : 10;
}

size_t count_weight(uint64_t count) { return integer_weight(static_cast<int64_t>(count)); }

[[gnu::always_inline]] inline size_t word_weight(size_t size) {
  if (size < 64) return size + 2;
  const size_t front = size + (size < 4096 ? 2 : 5);
  return front + (static_cast<size_t>(std::bit_width(front)) + 6) / 7;
}

size_t names_weight(StreamFields fields) {
  size_t weight = count_weight(fields.size() / 2);
  for (size_t i = 0; i < fields.size(); i += 2) {
    const auto integer = parse_integer(fields[i]);
    weight += integer ? integer_weight(*integer) : word_weight(fields[i].size());
  }
  return weight;
}

}  // namespace

void StreamBlock::format(char* bytes, StreamId id, StreamFields fields) {
  constexpr size_t kEmptyWeight = 13;
  const auto used = static_cast<uint32_t>(write_names(bytes + sizeof(Head), fields) - bytes);
  const auto weight = static_cast<uint32_t>(kEmptyWeight + names_weight(fields));
  std::construct_at(reinterpret_cast<Head*>(bytes), Head{id, id, used, used, used, 0, 0, weight});
}

[[gnu::always_inline]] inline bool StreamBlock::shares_names(StreamFields fields) const {
  PackedReader names{bytes_ + sizeof(Head)};
  if (names.number() != fields.size() / 2) return false;
  for (size_t i = 0; i < fields.size(); i += 2) {
    const size_t size = names.number() / 2;
    if (size != fields[i].size() || !same_bytes(names.at, fields[i].data(), size)) return false;
    names.at += size;
  }
  return true;
}

void StreamBlock::append(StreamId id, StreamFields fields) {
  Head& block = head();
  char* to = bytes_ + block.used;
  StreamId before = block.last;
  if (block.entries % kRunLength == 0) {
    store<RunLink>(bytes_ + block.last_run, block.used);
    store<RunLink>(to, 0);
    block.last_run = block.used;
    to += sizeof(RunLink);
    before = {block.first.millis, 0};
  }
  const bool shares = shares_names(fields);
  to = write_tag_and_id(to, shares ? 0 : kOwnNames, before, id);
  size_t weight = 2 + count_weight(id.millis - block.first.millis) +
                  count_weight(id.sequence - block.first.sequence);
  if (shares) {
    weight += count_weight(fields.size() / 2 + 3);
  } else {
    to = write_names(to, fields);
    weight += names_weight(fields) + count_weight(fields.size() + 4);
  }
  for (size_t i = 1; i < fields.size(); i += 2) {
    const auto integer = parse_integer(fields[i]);
    weight += integer ? integer_weight(*integer) : word_weight(fields[i].size());
    to = integer && *integer >= 0 ? write_number(to, static_cast<uint64_t>(*integer) * 2 + 1)
                                  : write_word(to, fields[i]);
  }
  block.last = id;
  block.used = static_cast<uint32_t>(to - bytes_);
  block.weight += static_cast<uint32_t>(weight);
  ++block.entries;
  ++block.live;
}

StreamBlock::Cursor::Cursor(StreamBlock block, StreamId id) : bytes_(block.bytes_) {
  const Head& head = block.head();
  RunLink run = id >= head.last ? head.last_run : head.first_run;
  while (const auto following = load<RunLink>(bytes_ + run)) {
    PackedReader reader{bytes_ + following + sizeof(RunLink)};
    if (read_tag_and_id(reader, {head.first.millis, 0}) > id) break;
    run = following;
  }
  next_ = bytes_ + run;
}

bool StreamBlock::Cursor::advance() {
  const Head& head = *reinterpret_cast<const Head*>(bytes_);
  if (next_ == bytes_ + head.used) return false;
  PackedReader reader{next_};
  StreamId before = entry_.id;
  if (index_++ % kRunLength == 0) {
    reader.at += sizeof(RunLink);
    before = {head.first.millis, 0};
  }
  tag_ = bytes_ + (reader.at - bytes_);
  entry_.id = read_tag_and_id(reader, before);
  entry_.names = bytes_ + sizeof(Head);
  if ((load<uint8_t>(tag_) & kOwnNames) != 0) {
    entry_.names = reader.at;
    for (size_t left = reader.number(); left > 0; --left) reader.string();
  }
  entry_.values = reader.at;
  for (size_t left = entry_.pair_count(); left > 0; --left) reader.string();
  next_ = reader.at;
  return true;
}

void StreamBlock::Cursor::erase() {
  *tag_ = static_cast<char>(load<uint8_t>(tag_) | kDeleted);
  --reinterpret_cast<Head*>(bytes_)->live;
}

}  // namespace pith
