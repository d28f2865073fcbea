#pragma once

// One cache line of a HashTable:
//
//   10 tags | overflow count | due summary (3 bytes) | 10 Refs (5 bytes each)
//
// A tag is a byte of an entry's hash, or zero for a free slot, so a lookup compares all ten at once
// and rarely touches a wrong entry. The overflow count is how many entries passed this bucket
// because it was full; at zero a lookup stops, so deleting leaves no tombstones.

#include <array>
#include <cstdint>
#include <limits>

#include "pith/memory/ref.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace pith {

/// When an entry needs attention, in whatever unit of time its table's owner likes.
using Due = uint32_t;
inline constexpr Due kNeverDue = std::numeric_limits<Due>::max();

struct alignas(kCacheLine) HashBucket {
  static constexpr unsigned kSlots = 10;
  static constexpr uint32_t kAllSlots = (1U << kSlots) - 1;
  static constexpr uint8_t kStuckOverflow = 255;  // Counted too far to count down again.

  static uint8_t tag_of(uint64_t hash) {
    const auto tag = static_cast<uint8_t>(hash);
    return tag == 0 ? 1 : tag;
  }

  /// One bit for each slot that has this tag.
  uint32_t match(uint8_t tag) const {
#ifdef __SSE2__
    const __m128i same = _mm_cmpeq_epi8(load<__m128i>(this), _mm_set1_epi8(static_cast<char>(tag)));
    return static_cast<uint32_t>(_mm_movemask_epi8(same)) & kAllSlots;
#else
    uint32_t slots = 0;
    for (unsigned i = 0; i < kSlots; ++i) slots |= uint32_t{tags[i] == tag} << i;
    return slots;
#endif
  }
  uint32_t vacant() const { return match(0); }
  uint32_t occupied() const { return vacant() ^ kAllSlots; }

  /// A time before which nothing here is due, given such a time for the whole segment. The summary
  /// has only a time's low bits: the first time from `floor` on that has them is never too late.
  Due due(Due floor) const {
    const uint32_t summary = load<uint32_t>(&overflow) >> 8;
    return summary == 0 ? kNeverDue : floor + ((summary - floor) & kDueMask);
  }
  void set_due(Due due) {
    const uint32_t summary = due == kNeverDue ? 0 : (due & kDueMask) | (kDueMask + 1);
    std::memcpy(due_summary.data(), &summary, due_summary.size());
  }

  std::array<uint8_t, kSlots> tags;
  uint8_t overflow;
  std::array<uint8_t, 3> due_summary;
  std::array<RefSlot, kSlots> refs;

 private:
  static constexpr uint32_t kDueMask = (1U << 23) - 1;
};

static_assert(sizeof(HashBucket) == kCacheLine);

}  // namespace pith
