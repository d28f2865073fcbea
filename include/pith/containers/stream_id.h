#pragma once

#include <cstdint>
#include <limits>

namespace pith {

/// Names an entry of a Stream: a time, and a number among the entries of that millisecond.
struct StreamId {
  static constexpr uint64_t kMaxPart = std::numeric_limits<uint64_t>::max();
  static constexpr StreamId min() { return {0, 0}; }
  static constexpr StreamId max() { return {kMaxPart, kMaxPart}; }

  /// The neighbours. They wrap around at the ends.
  StreamId next() const { return {millis + (sequence == kMaxPart ? 1 : 0), sequence + 1}; }
  StreamId previous() const { return {millis - (sequence == 0 ? 1 : 0), sequence - 1}; }

  // As one wide number, a comparison has no branch.
  bool operator==(const StreamId&) const = default;
  bool operator<(const StreamId& other) const { return wide() < other.wide(); }
  bool operator>(const StreamId& other) const { return other < *this; }
  bool operator<=(const StreamId& other) const { return !(other < *this); }
  bool operator>=(const StreamId& other) const { return !(*this < other); }
  __uint128_t wide() const { return static_cast<__uint128_t>(millis) << 64 | sequence; }

  uint64_t millis = 0;
  uint64_t sequence = 0;
};

}  // namespace pith
