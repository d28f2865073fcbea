#include "pith/types/field_lists.h"

#include <algorithm>

#include "pith/base/hash.h"

namespace pith {
namespace {

constexpr size_t kSightingsToEnter = 16;

}  // namespace

FieldLists::FieldLists() {
  unused_ids_.reserve(kIds);
  for (size_t id = kIds - 1; id > 0; --id) unused_ids_.push_back(static_cast<FieldListId>(id));
}

FieldLists::~FieldLists() {
  for (size_t id = 1; id < kIds; ++id) {
    if (lists_[id].users != 0) remove(static_cast<FieldListId>(id));
  }
}

FieldListId FieldLists::acquire(std::string_view bytes, size_t count) {
  // The hash needs no key: a collision can only keep a list from being shared.
  const uint64_t hash = digest(bytes);
  const auto cell_index = static_cast<uint16_t>(hash % kCells);
  Cell& cell = cells_[cell_index];
  for (const FieldListId id : cell.members) {
    if (this->bytes(id) != bytes) continue;
    retain(id);
    return id;
  }

  const auto fingerprint = static_cast<uint16_t>(hash >> 32);
  if (cell.sightings == 0) cell.candidate = fingerprint;
  cell.sightings = static_cast<uint16_t>(cell.sightings + (cell.candidate == fingerprint ? 1 : -1));
  if (cell.sightings < kSightingsToEnter + size() / 8) return 0;

  cell.sightings = 0;
  auto* const vacancy = std::find(cell.members.begin(), cell.members.end(), 0);
  if (vacancy == cell.members.end() || unused_ids_.empty()) return 0;
  const FieldListId id = *vacancy = unused_ids_.back();
  unused_ids_.pop_back();
  const Ref block = memory::allocate(bytes.size(), memory::Use::kPrefixes);
  copy_bytes(memory::address(block), bytes);
  lists_[id] = {.bytes = memory::address(block),
                .users = 1,
                .cell = cell_index,
                .block = RefSlot(block),
                .count = static_cast<uint8_t>(count),
                .length = static_cast<uint16_t>(bytes.size())};
  return id;
}

void FieldLists::remove(FieldListId id) {
  Cell& cell = cells_[lists_[id].cell];
  std::replace(cell.members.begin(), cell.members.end(), id, FieldListId{0});
  memory::free(lists_[id].block.get(), memory::Use::kPrefixes);
  lists_[id] = {};
  unused_ids_.push_back(id);
}

}  // namespace pith
