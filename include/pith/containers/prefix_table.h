#pragma once

// Real names repeat their beginning: "community:post:", "user:". This table keeps up to 1,023 such
// prefixes once, with a count of their users, and a name stores a 10-bit id in their place.
//
// A prefix ends at a separator. It gets in only after it has been seen many times, and the fuller
// the table is the more often, so names that share nothing stay whole. Sightings are counted in a
// small array where rivals for one counter wear each other down, which only frequent prefixes
// survive.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "pith/memory/allocator.h"

namespace pith {

/// Zero stands for the empty prefix.
using PrefixId = uint16_t;

class PrefixTable {
 public:
  static constexpr unsigned kIdBits = 10;
  static constexpr size_t kMaxLength = 96;

  PrefixTable();
  PrefixTable(const PrefixTable&) = delete;
  PrefixTable& operator=(const PrefixTable&) = delete;
  ~PrefixTable();

  /// The longest prefix of `name` that is worth sharing, with one more user counted.
  PrefixId acquire(std::string_view name);

  /// Counts one more user of a prefix.
  void retain(PrefixId id) { ++prefixes_[id].users; }

  /// Counts one user fewer, and forgets the prefix with its last.
  void release(PrefixId id) {
    if (--prefixes_[id].users == 0) remove(id);
  }

  std::string_view text(PrefixId id) const { return {prefixes_[id].text, prefixes_[id].length}; }

  size_t size() const { return kIds - 1 - unused_ids_.size(); }

 private:
  static constexpr size_t kIds = size_t{1} << kIdBits;
  static constexpr size_t kCells = 2048;

  struct Prefix {
    const char* text = "";
    uint64_t users = 0;
    RefSlot block;
    uint8_t length = 0;
    uint16_t cell = 0;
  };
  // A prefix can only be in the cell that its hash names, so a lookup is one comparison.
  struct Cell {
    std::array<PrefixId, 2> members{};
    uint16_t candidate = 0;  // A fingerprint of the prefix whose sightings are counted.
    uint16_t sightings = 0;
  };

  PrefixId find_or_admit(std::string_view prefix, uint64_t hash);
  void remove(PrefixId id);

  std::array<Prefix, kIds> prefixes_;
  std::array<Cell, kCells> cells_;
  std::vector<PrefixId> unused_ids_;
};

}  // namespace pith
