#pragma once

#include <algorithm>
#include <span>

#include "pith/containers/hash_table.h"

namespace pith {

/// The cache misses of one lookup, taken apart so that those of many lookups can overlap: make
/// every Probe, then call fetch_entry() on each, then look up as usual. No table may change before
/// the last call to a Probe.
class Probe {
 public:
  Probe() = default;

  /// Starts fetching the bucket for `hash`.
  Probe(const HashTable& table, uint64_t hash)
      : bucket_(table.home_bucket(hash)), tag_(HashBucket::tag_of(hash)) {
    prefetch(bucket_);
  }

  /// Starts fetching the entry that the lookup will probably find, and returns its slot or null.
  const RefSlot* fetch_entry() const {
    if (bucket_ == nullptr) return nullptr;
    const uint32_t slots = bucket_->match(tag_);
    if (slots == 0) {
      if (bucket_->overflow != 0) prefetch(bucket_ + 1);
      return nullptr;
    }
    const RefSlot* slot = &bucket_->refs[static_cast<size_t>(std::countr_zero(slots))];
    memory::prefetch_block(slot->get());
    return slot;
  }

 private:
  const HashBucket* bucket_ = nullptr;
  uint8_t tag_ = 0;
};

/// Calls `visit` for each entry, while the blocks of those a little further on are being fetched.
template <class Visit>
void for_each_prefetched(std::span<HashTable::Entry> entries, Visit visit) {
  constexpr size_t kDistance = 24;
  const auto fetch = [&](size_t i) {
    const char* block = memory::slot_address(entries[i].ref);
    prefetch(block);
    prefetch(block + 15);
  };
  for (size_t i = 0; i < std::min(kDistance, entries.size()); ++i) fetch(i);
  for (size_t i = 0; i < entries.size(); ++i) {
    if (i + kDistance < entries.size()) fetch(i + kDistance);
    visit(entries[i]);
  }
}

/// How many lookups to overlap.
inline constexpr size_t kProbeGroup = 32;

/// Prefetches for the first kProbeGroup of `count` lookups. `probe(i)` makes the Probe of each.
template <class MakeProbe>
void prefetch_group(size_t count, MakeProbe probe) {
  const size_t size = std::min(kProbeGroup, count);
  std::array<Probe, kProbeGroup> probes;
  for (size_t i = 0; i < size; ++i) probes[i] = probe(i);
  for (size_t i = 0; i < size; ++i) probes[i].fetch_entry();
}

/// Calls `visit(i)` for each i below `count`, with prefetch_group() before each group. The visits
/// may change the table.
template <class MakeProbe, class Visit>
void for_each_probed(size_t count, MakeProbe probe, Visit visit) {
  for (size_t i = 0; i < count; ++i) {
    // A lone lookup has nothing to overlap with.
    if (i % kProbeGroup == 0 && count > 1) {
      prefetch_group(count - i, [&](size_t ahead) { return probe(i + ahead); });
    }
    visit(i);
  }
}

}  // namespace pith
