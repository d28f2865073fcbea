#pragma once

#include <cstdint>
#include <optional>

#include "pith/types/string.h"

namespace pith {

enum class Overflow : uint8_t { kWrap, kSaturate, kFail };

/// An integer of 1 to 64 bits, or 63 if unsigned, at any bit offset of a String, highest bit first.
struct BitField {
  uint64_t offset;
  unsigned width;
  bool is_signed;

  /// How long a string must be to hold the field.
  size_t end_byte() const { return (offset + width + 7) / 8; }

  int64_t read(const String& string) const;

  /// `value` must fit.
  void write(String& string, int64_t value) const;

  /// What the field stores for `value`. Nothing if it does not fit and `overflow` is kFail.
  std::optional<int64_t> fit(__int128_t value, Overflow overflow) const;
};

}  // namespace pith
