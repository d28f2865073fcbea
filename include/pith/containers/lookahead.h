#pragma once

#include <algorithm>
#include <span>

#include "pith/containers/hash_table.h"

namespace pith {

/// The cache misses of one lookup, taken apart so that those of many lookups can overlap: make
/// every Probe, pass them all to fetch_entries(), and then look up as usual. No table may change
/// in between. Tight loops overlap best, since a prefetch holds its place in the processor's window
/// until its address is translated.
class Probe {
 public:
  static constexpr size_t kMostAtOnce = 128;

  Probe() = default;

  Probe(const HashTable& table, uint64_t hash) : table_(&table), hash_(hash) {}

  /// Whether there is a lookup.
  explicit operator bool() const { return table_ != nullptr; }

  /// Starts fetching the entries that the lookups will probably find.
  static void fetch_entries(std::span<Probe> probes);

  /// After that, the slot of the probable entry, or null.
  RefSlot* candidate() const { return candidate_; }

  /// The first bytes of its block, to prefetch again.
  std::string_view block() const { return block_; }

 private:
  bool step(HashTable::Home& place);

  const HashTable* table_ = nullptr;
  uint64_t hash_ = 0;
  RefSlot* candidate_ = nullptr;
  std::string_view block_;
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
  Probe::fetch_entries(std::span(probes).first(size));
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
