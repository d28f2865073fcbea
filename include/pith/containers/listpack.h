#pragma once

// A short sequence of elements in one run of bytes, which a scan reads in a cache miss or two:
//
//   count (2 bytes) | entry | entry | ...
//
// An entry starts with a tag byte:
//
//   0-127     a word of that many bytes follows
//   128-245   the integer 0 to 117
//   246-253   an integer of 1 to 8 bytes follows
//   254       a 32-bit length and a word follow
//   255       never, so that other layouts can put a mark before an entry
//
// No bytes at all are an empty listpack too.

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "pith/base/bytes.h"
#include "pith/containers/element.h"

namespace pith {

/// Reads a listpack. An entry is named by its offset in the bytes.
class Listpack {
 public:
  static constexpr size_t kMaxSize = std::numeric_limits<uint16_t>::max();
  static constexpr size_t kHeaderSize = 2;

  explicit Listpack(std::string_view bytes) : bytes_(bytes) {}

  size_t size() const { return bytes_.empty() ? 0 : load<uint16_t>(bytes_.data()); }
  size_t begin() const { return bytes_.empty() ? 0 : kHeaderSize; }
  size_t end() const { return bytes_.size(); }

  /// The offset of the entry after the one at `offset`.
  size_t next(size_t offset) const {
    const auto tag = load<uint8_t>(bytes_.data() + offset);
    if (tag < kSmallInteger) return offset + 1 + tag;
    if (tag < kInteger) return offset + 1;
    if (tag < kLongWord) return offset + 2 + (tag - kInteger);
    return offset + 5 + load<uint32_t>(bytes_.data() + offset + 1);
  }

  Element at(size_t offset) const {
    const char* body = bytes_.data() + offset + 1;
    const auto tag = load<uint8_t>(body - 1);
    if (tag < kSmallInteger) return Element::of_word({body, tag});
    if (tag < kInteger) return Element::of(tag - kSmallInteger);
    if (tag < kLongWord) return Element::of(load_signed(body, tag - kInteger + 1U));
    return Element::of_word({body + 4, load<uint32_t>(body)});
  }

  /// The offset of the entry `count` places after the one at `offset`.
  size_t skip(size_t offset, size_t count) const {
    for (; count > 0; --count) offset = next(offset);
    return offset;
  }

  /// The first entry that equals `element`, looking only at every `stride`th.
  std::optional<size_t> find(Element element, size_t stride = 1) const;

  /// How many bytes an entry for `element` takes.
  static size_t entry_size(Element element);

  /// Writes entry_size() bytes and returns their end.
  static char* write_entry(char* to, Element element);

  /// The changes work on any `Buffer` with bytes(), and with splice(offset, removed, added), which
  /// replaces bytes and returns the start of all. New elements must not point into it.
  ///
  /// Replaces `count` entries from `offset` with `elements`.
  template <class Buffer>
  static void replace(Buffer& buffer, size_t offset, size_t count,
                      std::initializer_list<Element> elements) {
    const Listpack before(buffer.bytes());
    const size_t header = before.end() == 0 ? kHeaderSize : 0;
    const size_t size = before.size() - count + elements.size();
    size_t added = header;
    for (const Element element : elements) added += entry_size(element);
    char* const start = buffer.splice(offset, before.skip(offset, count) - offset, added);
    store(start, static_cast<uint16_t>(size));
    char* to = start + offset + header;
    for (const Element element : elements) to = write_entry(to, element);
  }

  template <class Buffer>
  static void append(Buffer& buffer, std::initializer_list<Element> elements) {
    replace(buffer, buffer.bytes().size(), 0, elements);
  }

 private:
  static constexpr uint8_t kSmallInteger = 128;
  static constexpr uint8_t kInteger = 246;
  static constexpr uint8_t kLongWord = 254;

  static bool is_small(int64_t value) { return value >= 0 && value < kInteger - kSmallInteger; }

  std::string_view bytes_;
};

}  // namespace pith
