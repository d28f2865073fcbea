#pragma once

// A String is the same bytes to every caller, however it is stored:
//
//   integer  the canonical spelling of a 64-bit integer, as 1 to 8 bytes in the record
//   inline   up to 1,000 bytes in the record
//   flat     in a block of its own (flat_string.h)
//   sparse   mostly zero, as the indexes of its set bits (sparse_string.h)
//
// Reading never changes the encoding.

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "pith/base/hash.h"
#include "pith/base/numbers.h"
#include "pith/containers/window_cursor.h"
#include "pith/types/flat_string.h"
#include "pith/types/record.h"

namespace pith {

struct SparseString;

/// A String on its way into a record, which must then be given its value().
class NewString {
 public:
  /// `bytes` must outlive this. The key's size decides what OBJECT ENCODING calls the string.
  NewString(std::string_view bytes, size_t key_size)
      : NewString(bytes, key_size, parse_integer(bytes)) {}
  explicit NewString(int64_t value) { set_integer(value); }
  NewString(const NewString&) = delete;
  NewString& operator=(const NewString&) = delete;

  /// Text that stays text, even if it spells an integer.
  static NewString text(std::string_view bytes, size_t key_size) { return {bytes, key_size, {}}; }

  Value value() const { return value_; }

 private:
  NewString(std::string_view bytes, size_t key_size, std::optional<int64_t> integer);
  void set_integer(int64_t value) {
    store(payload_.data(), value);
    value_ = {Encoding::kStringInteger, {payload_.data(), signed_width(value)}};
  }
  void set_long(std::string_view bytes);

  Value value_;
  std::array<char, sizeof(FlatString)> payload_;
};

class String {
 public:
  static constexpr Type kType = Type::kString;
  static constexpr bool kVanishesWhenEmpty = false;
  static constexpr Value kEmpty = {Encoding::kStringInline, ""};
  static constexpr size_t kMaxInline = 1000;

  /// How Redis would hold a short string that was set whole.
  static Encoding inline_encoding(size_t size, size_t key_size) {
    return size + key_size <= 41 ? Encoding::kStringEmbedded : Encoding::kStringInline;
  }

  /// The same value as it is known under a key of another size.
  static Value rekeyed(Value value, size_t key_size) {
    if (value.encoding != Encoding::kStringEmbedded) return value;
    return {inline_encoding(value.payload.size(), key_size), value.payload};
  }

  /// Whether a string of `size` bytes should be made sparse.
  static bool sparse_pays(uint64_t set_bits, size_t size) {
    return size > kMaxInline && set_bits * 16 < size;
  }

  String(Record record, TypeContext& context) : record_(record), context_(context) {}

  size_t size() const;

  /// All the bytes, unless the string is sparse. They may be in `digits`.
  [[gnu::always_inline]] std::optional<std::string_view> contiguous(Digits& digits) const {
    const std::string_view payload = record_.bytes();
    switch (record_.encoding()) {
      case Encoding::kStringInteger: return digits.of(load_signed(payload.data(), payload.size()));
      case Encoding::kStringFlat: return std::string_view(flat().data(), flat().size);
      case Encoding::kStringSparse: return std::nullopt;
      default: return payload;
    }
  }

  /// Passes on `length` bytes from `offset`, which must be within the string, in pieces.
  void read(size_t offset, size_t length, PieceSink sink) const;

  /// Copies the bytes from `offset` on, and zeros for those past the end.
  void read(size_t offset, std::span<uint8_t> out) const;

  std::string to_string() const;
  bool equals(std::string_view bytes) const;
  uint64_t digest() const;
  std::optional<long double> to_float() const;

  std::optional<int64_t> to_integer() const {
    const std::string_view payload = record_.bytes();
    if (record_.encoding() == Encoding::kStringInteger) {
      return load_signed(payload.data(), payload.size());
    }
    return is_inline() ? parse_integer(payload) : std::nullopt;
  }

  /// Bits past the end are zero.
  bool bit(uint64_t index) const;

  /// As the functions of these names in bit_kernels.h. The range must be within the string.
  uint64_t count_bits(uint64_t first, uint64_t end) const;
  uint64_t find_bit(uint64_t first, uint64_t end, bool value) const;

  /// The string's bits. They may be in `digits`.
  WindowCursor windows(Digits& digits) const;

  /// Whether the string takes at least a quarter of its size in memory. From there on, being
  /// sparse saves too little for what it adds to each write.
  bool is_dense() const;

  /// Starts fetching what bit() will read.
  void prefetch_bit(uint64_t index) const;

  /// Pads the string with zeros if it is shorter than `size`, and returns whether it was.
  bool extend(size_t size);

  /// Overwrites the bytes from `offset` on, extending the string to hold them.
  void write(size_t offset, std::string_view bytes);

  struct BitChange {
    bool old_value;
    bool extended;
  };

  /// Extends the string to hold the bit, and sets it.
  BitChange set_bit(uint64_t index, bool value);

  /// Makes a sparse string flat if it is dense and that does not take long.
  void flatten_if_dense();

  /// Makes a sparse string flat.
  void flatten();

  /// The bytes of an inline or flat string, and else none.
  std::span<const uint8_t> plain_bytes() const {
    if (is_flat()) return flat().bits();
    const std::string_view bytes = is_inline() ? record_.bytes() : "";
    return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
  }

  /// Replaces `removed` bytes of such a string with `added` uninitialised ones. Returns all of its
  /// bytes, which the caller may change.
  std::span<uint8_t> splice(size_t offset, size_t removed, size_t added);
  std::span<uint8_t> edit_bytes() { return splice(0, 0, 0); }

 private:
  bool is_inline() const {
    return record_.encoding() == Encoding::kStringInline ||
           record_.encoding() == Encoding::kStringEmbedded;
  }
  bool is_flat() const { return record_.encoding() == Encoding::kStringFlat; }
  bool is_sparse() const { return record_.encoding() == Encoding::kStringSparse; }
  FlatString& flat() const { return FlatString::in(record_.data()); }
  SparseString& sparse() const;
  std::span<const uint8_t> plain_bits(Digits& digits) const;
  void prepare(size_t size, size_t bytes_to_write);
  void move_out(size_t size, size_t bytes_to_write);
  void replace(Value value);

  Record record_;
  TypeContext& context_;
};

inline NewString::NewString(std::string_view bytes, size_t key_size,
                            std::optional<int64_t> integer) {
  if (integer) {
    set_integer(*integer);
  } else if (bytes.size() <= String::kMaxInline) {
    value_ = {String::inline_encoding(bytes.size(), key_size), bytes};
  } else {
    set_long(bytes);
  }
}

}  // namespace pith
