#pragma once

// A sequence of elements in one run of bytes, with cheap changes at both ends:
//
//   header | gap | entry | entry | ... | gap
//
// An entry is a Listpack's, followed by its size so that it can be read backwards: one byte, or
// four bytes and 255. A push uses up the gap at its end and a pop widens it, so the entries move
// only once in many changes. No bytes at all are an empty deque too.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "pith/containers/listpack.h"

namespace pith {

/// Reads a deque. An entry is named by its offset in the bytes. The changes work on a `Buffer` as
/// Listpack describes it, which also has data(), the start of its bytes.
class PackedDeque {
 public:
  explicit PackedDeque(std::string_view bytes)
      : bytes_(bytes), header_(bytes.empty() ? Header{} : load<Header>(bytes.data())) {}

  size_t size() const { return header_.count; }
  size_t begin() const { return bytes_.empty() ? 0 : sizeof(Header) + header_.front_gap; }
  size_t end() const { return bytes_.size() - header_.back_gap; }
  Element at(size_t offset) const { return Listpack(bytes_).at(offset); }

  size_t next(size_t offset) const {
    const size_t body_end = Listpack(bytes_).next(offset);
    return body_end + trailer_size(body_end - offset);
  }

  /// The offset of the entry that ends at `offset`.
  size_t previous(size_t offset) const {
    const auto body = load<uint8_t>(bytes_.data() + offset - 1);
    if (body != kLongBody) return offset - 1 - body;
    return offset - 5 - load<uint32_t>(bytes_.data() + offset - 5);
  }

  /// The offset of the entry at `index`, which may be size().
  size_t offset_of(size_t index) const {
    size_t offset = index <= size() / 2 ? begin() : end();
    if (index <= size() / 2) {
      for (; index > 0; --index) offset = next(offset);
    } else {
      for (; index < size(); ++index) offset = previous(offset);
    }
    return offset;
  }

  /// The sum of the elements' weights, which the owner keeps here through the changes.
  uint32_t weight() const { return header_.weight; }

  /// Replaces the `count` entries from offset `from` up to `to` with `element`, if there is one.
  /// That must not point into the buffer. `weight` is the sum afterwards. A deque that is likely
  /// to fill or to empty keeps room for `expected` bytes.
  template <class Buffer>
  static void replace(Buffer& buffer, size_t from, size_t to, size_t count,
                      std::optional<Element> element, size_t weight, size_t expected = 0) {
    const PackedDeque before(buffer.bytes());
    const size_t body = element ? Listpack::entry_size(*element) : 0;
    const size_t added = element ? body + trailer_size(body) : 0;
    Header header = before.header_;
    header.count = static_cast<uint16_t>(header.count - count + (element ? 1 : 0));
    header.weight = static_cast<uint32_t>(weight);
    from = before.make_room(buffer, from, to, added, expected, header);
    char* const start = buffer.data();
    store(start, header);
    if (!element) return;
    char* const trailer = Listpack::write_entry(start + from, *element);
    if (body >= kLongBody) store(trailer, static_cast<uint32_t>(body));
    start[from + added - 1] = static_cast<char>(std::min<size_t>(body, kLongBody));
  }

 private:
  static constexpr uint8_t kLongBody = 255;
  static constexpr size_t kMaxGap = 16384;

  struct [[gnu::packed]] Header {
    uint16_t count;
    uint16_t front_gap;
    uint16_t back_gap;
    uint32_t weight;
  };

  static size_t trailer_size(size_t body) { return body < kLongBody ? 1 : 5; }

  // Turns the bytes from `from` up to `to` into `added` bytes, and returns their offset.
  template <class Buffer>
  size_t make_room(Buffer& buffer, size_t from, size_t to, size_t added, size_t expected,
                   Header& header) const {
    if (bytes_.empty()) {
      buffer.splice(0, 0, sizeof(Header) + added);
      return sizeof(Header);
    }
    const size_t head = from - begin();
    const size_t tail = end() - to;
    const size_t used = head + added + tail;
    const bool moves_head = head < tail;
    const size_t gap = (moves_head ? header.front_gap : header.back_gap) + (to - from);
    const size_t other_gap = moves_head ? header.back_gap : header.front_gap;
    const size_t spare = expected - std::min(expected, used);
    if (added <= gap &&
        gap - added + other_gap <= std::min(std::max(used / 2, spare) + 64, kMaxGap)) {
      char* const start = buffer.data();
      if (!moves_head) {
        if (tail > 0) std::memmove(start + from + added, start + to, tail);
        header.back_gap = static_cast<uint16_t>(gap - added);
        return from;
      }
      if (head > 0) std::memmove(start + to - added - head, start + begin(), head);
      header.front_gap = static_cast<uint16_t>(gap - added);
      return to - added;
    }

    // All of the new gap goes to the end that is growing.
    const size_t slack = std::min(spare > 0 ? spare : used / 8, kMaxGap);
    const size_t front_gap = moves_head == (added > to - from) ? slack : 0;
    const size_t old_size = bytes_.size();
    const size_t new_size = sizeof(Header) + used + slack;
    const size_t new_begin = sizeof(Header) + front_gap;
    char* const start = buffer.splice(old_size, 0, new_size - std::min(new_size, old_size));
    const auto move_head = [&] { std::memmove(start + new_begin, start + begin(), head); };
    if (new_begin < begin()) move_head();
    std::memmove(start + new_begin + head + added, start + to, tail);
    if (new_begin > begin()) move_head();
    if (new_size < old_size) buffer.splice(new_size, old_size - new_size, 0);
    header.front_gap = static_cast<uint16_t>(front_gap);
    header.back_gap = static_cast<uint16_t>(slack - front_gap);
    return new_begin + head;
  }

  std::string_view bytes_;
  Header header_;
};

}  // namespace pith
