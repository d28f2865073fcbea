#pragma once

#include <array>
#include <span>

#include "pith/containers/integer_set.h"

namespace pith {

/// Steps through the windows that may have values, of an IntegerSet or of plain bits, so that the
/// same code can combine either. The source must not change meanwhile.
class WindowCursor {
 public:
  explicit WindowCursor(const IntegerSet& set) : set_(&set) { enter_chunk(0); }
  explicit WindowCursor(std::span<const uint8_t> bits) : bits_(bits), done_(bits.empty()) {}

  bool done() const { return done_; }

  /// The first integer of the current window.
  uint64_t base() const { return base_; }

  /// The current window. It is valid until the cursor moves.
  WindowView view();

  void next();

  /// Moves forward, if need be, to the first window that starts at `base` or later.
  void seek(uint64_t base);

 private:
  void enter_chunk(size_t rank);

  const IntegerSet* set_ = nullptr;
  std::span<const uint8_t> bits_;
  IntegerSet::Place place_{0, 0};
  Chunk chunk_{};
  size_t rank_ = 0;  // Of the window's first value in its chunk.
  uint64_t base_ = 0;
  bool done_ = false;
  std::array<uint16_t, 256> offsets_;  // Of a window in a chunk that has several.
};

}  // namespace pith
