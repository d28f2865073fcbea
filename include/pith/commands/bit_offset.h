#pragma once

#include "pith/dispatch/call.h"

namespace pith {

/// The bit at `text * scale`. Fails unless it is in a String of the largest size.
inline uint64_t to_bit_offset(const Call& call, std::string_view text, int64_t scale = 1) {
  const auto offset = checked_multiply(parse_integer(text).value_or(-1), scale);
  if (!offset || *offset < 0 || *offset / 8 >= call.settings().max_bulk_length) {
    fail("bit offset is not an integer or out of range");
  }
  return static_cast<uint64_t>(*offset);
}

}  // namespace pith
