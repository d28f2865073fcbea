#include "pith/containers/names.h"

#include "pith/containers/lookahead.h"

namespace pith {

void Names::fill_hashes(std::span<HashTable::Entry> entries) const {
  // A name is hashed a few steps after it is joined: a load that spans two fresh stores stalls.
  constexpr size_t kDelay = 4;
  std::array<NameBuffer, kDelay> buffers;
  std::array<std::string_view, kDelay> texts;
  size_t joined = 0;
  for_each_prefetched(entries, [&](const HashTable::Entry& entry) {
    const size_t turn = joined % kDelay;
    if (joined >= kDelay) entries[joined - kDelay].hash = hasher_(texts[turn]);
    texts[turn] = text(StoredName(entry.ref), buffers[turn]);
    ++joined;
  });
  for (size_t i = joined - std::min(joined, kDelay); i < joined; ++i) {
    entries[i].hash = hasher_(texts[i % kDelay]);
  }
}

}  // namespace pith
