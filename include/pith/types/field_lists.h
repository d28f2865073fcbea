#pragma once

// Small Hashes mostly stand for objects of a few kinds, and so repeat the same field names in the
// same order. This table keeps up to 2,047 such lists once, with a count of their users:
//
//   length (1 byte) | name | length | name | ...
//
// As with prefixes, a list gets in only after it has been seen many times, and the fuller the table
// is the more often. Rivals for one counter of sightings wear each other down.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "pith/memory/allocator.h"

namespace pith {

/// Zero stands for no list.
using FieldListId = uint16_t;

class FieldLists {
 public:
  /// The most names and bytes in one list.
  static constexpr size_t kMaxNames = 64;
  static constexpr size_t kMaxBytes = 1024;

  FieldLists();
  FieldLists(const FieldLists&) = delete;
  FieldLists& operator=(const FieldLists&) = delete;
  ~FieldLists();

  /// The id of a list of `count` names, with one more user counted, or zero if it is not worth
  /// sharing. The list must not be empty.
  FieldListId acquire(std::string_view bytes, size_t count);

  /// Counts one more user of a list.
  void retain(FieldListId id) { ++lists_[id].users; }

  /// Counts one user fewer, and forgets the list with its last.
  void release(FieldListId id) {
    if (--lists_[id].users == 0) remove(id);
  }

  /// A list, and how many names it has.
  std::string_view bytes(FieldListId id) const { return {lists_[id].bytes, lists_[id].length}; }
  size_t count(FieldListId id) const { return lists_[id].count; }

  /// How many lists there are.
  size_t size() const { return kIds - 1 - unused_ids_.size(); }

 private:
  static constexpr size_t kIds = 2048;
  static constexpr size_t kCells = 4096;

  struct List {
    const char* bytes = nullptr;
    uint64_t users : 48 = 0;
    uint16_t cell = 0;
    RefSlot block;
    uint8_t count = 0;
    uint16_t length = 0;
  };
  // A list can only be in the cell that its hash names.
  struct Cell {
    std::array<FieldListId, 2> members{};
    uint16_t candidate = 0;  // A fingerprint of the list whose sightings are counted.
    uint16_t sightings = 0;
  };

  void remove(FieldListId id);

  std::array<List, kIds> lists_;
  std::array<Cell, kCells> cells_;
  std::vector<FieldListId> unused_ids_;
};

}  // namespace pith
