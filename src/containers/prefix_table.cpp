#include "pith/containers/prefix_table.h"

#include <algorithm>

namespace pith {
namespace {

constexpr size_t kMinLength = 2;
constexpr size_t kMostCuts = 6;
constexpr size_t kSightingsToEnter = 32;

constexpr auto kIsSeparator = [] {
  std::array<bool, 256> table{};
  for (const char c : std::string_view(":/_.-|#")) table[static_cast<uint8_t>(c)] = true;
  return table;
}();

// It needs no key: a collision can only keep a prefix from being shared.
uint64_t hash_of(std::string_view prefix) {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  uint64_t hash = prefix.size();
  for (; prefix.size() > 8; prefix.remove_prefix(8)) {
    hash = std::rotl((hash ^ load<uint64_t>(prefix.data())) * kMultiplier, 31);
  }
  hash = (hash ^ short_word(prefix.data(), prefix.size())) * kMultiplier;
  return (hash ^ hash >> 32) * kMultiplier;
}

}  // namespace

PrefixTable::PrefixTable() {
  prefixes_[0].users = 1;  // The empty prefix never goes.
  unused_ids_.reserve(kIds);
  for (size_t id = kIds - 1; id > 0; --id) unused_ids_.push_back(static_cast<PrefixId>(id));
}

PrefixTable::~PrefixTable() {
  for (size_t id = 1; id < kIds; ++id) {
    if (prefixes_[id].users != 0) remove(static_cast<PrefixId>(id));
  }
}

PrefixId PrefixTable::acquire(std::string_view name) {
  std::array<uint8_t, kMostCuts + 1> cuts;
  size_t count = 0;
  const size_t end = std::min(name.size(), kMaxLength);
  for (size_t i = kMinLength - 1; i < end && count < kMostCuts; ++i) {
    cuts[count] = static_cast<uint8_t>(i + 1);
    count += kIsSeparator[static_cast<uint8_t>(name[i])] ? 1 : 0;
  }
  PrefixId id = 0;
  while (id == 0 && count > 0) {
    const std::string_view prefix = name.substr(0, cuts[--count]);
    id = find_or_admit(prefix, hash_of(prefix));
  }
  retain(id);
  return id;
}

PrefixId PrefixTable::find_or_admit(std::string_view prefix, uint64_t hash) {
  const auto cell_index = static_cast<uint16_t>((hash >> 48) % kCells);
  Cell& cell = cells_[cell_index];
  for (const PrefixId id : cell.members) {
    const Prefix& member = prefixes_[id];
    if (member.length == prefix.size() && same_bytes(member.text, prefix.data(), prefix.size())) {
      return id;
    }
  }

  const auto fingerprint = static_cast<uint16_t>(hash >> 32);
  if (cell.sightings == 0) cell.candidate = fingerprint;
  cell.sightings = static_cast<uint16_t>(cell.sightings + (cell.candidate == fingerprint ? 1 : -1));
  if (cell.sightings < kSightingsToEnter + size()) return 0;

  cell.sightings = 0;
  auto* const vacancy = std::find(cell.members.begin(), cell.members.end(), 0);
  if (vacancy == cell.members.end() || unused_ids_.empty()) return 0;
  const PrefixId id = *vacancy = unused_ids_.back();
  unused_ids_.pop_back();
  const Ref block = memory::allocate(prefix.size(), memory::Use::kPrefixes);
  copy_bytes(memory::address(block), prefix);
  prefixes_[id] = {memory::address(block), 0, RefSlot(block), static_cast<uint8_t>(prefix.size()),
                   cell_index};
  return id;
}

void PrefixTable::remove(PrefixId id) {
  Cell& cell = cells_[prefixes_[id].cell];
  std::replace(cell.members.begin(), cell.members.end(), id, PrefixId{0});
  memory::free(prefixes_[id].block.get(), memory::Use::kPrefixes);
  prefixes_[id] = {};
  unused_ids_.push_back(id);
}

}  // namespace pith
