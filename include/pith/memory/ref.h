#pragma once

#include <array>
#include <cstdint>

#include "pith/base/bytes.h"

namespace pith {

/// Names a block of memory in 40 bits: region (15), page in the region (9), byte in the page (16).
/// Slots start at even bytes, so the lowest bit is free to mark a block that is too large for a
/// slab; its slot holds the block's address and size.
enum class Ref : uint64_t { kNull = 0 };

/// A Ref at rest: five bytes, any alignment.
class RefSlot {
 public:
  RefSlot() = default;
  explicit RefSlot(Ref ref) { set(ref); }

  Ref get() const { return Ref{load<uint32_t>(bytes_.data()) | uint64_t{bytes_[4]} << 32}; }

  void set(Ref ref) {
    store(bytes_.data(), static_cast<uint32_t>(ref));
    bytes_[4] = static_cast<uint8_t>(static_cast<uint64_t>(ref) >> 32);
  }

 private:
  std::array<uint8_t, 5> bytes_{};
};

}  // namespace pith
