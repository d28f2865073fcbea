#pragma once

#include <algorithm>
#include <cstdint>

namespace pith {

/// The places from `first` up to but not including `end`.
struct Range {
  uint64_t size() const { return end - first; }

  uint64_t first = 0;
  uint64_t end = 0;
};

/// The inclusive range that GETRANGE and the bit commands mean, where negative indexes count from
/// the end. One that ends before the start still has the first place.
inline Range string_range(int64_t first, int64_t last, uint64_t size) {
  const auto length = static_cast<int64_t>(size);
  first = std::max<int64_t>(first < 0 ? first + length : first, 0);
  last = std::min(std::max<int64_t>(last < 0 ? last + length : last, 0), length - 1);
  if (first > last) return {};
  return {static_cast<uint64_t>(first), static_cast<uint64_t>(last) + 1};
}

/// The same for Lists and ranks, where a range that ends before the start is empty.
inline Range index_range(int64_t first, int64_t last, uint64_t size) {
  return last < -static_cast<int64_t>(size) ? Range{} : string_range(first, last, size);
}

/// GETRANGE and BITCOUNT, but not BITPOS, take such a range as empty before anything else.
inline bool is_backwards_from_end(int64_t first, int64_t last) { return first < 0 && last < first; }

}  // namespace pith
