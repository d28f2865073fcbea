#pragma once

// A List is one PackedDeque in its record, or a LargeList of them. It changes between the two where
// Redis does: up past `list-max-listpack-size`, and back at half of that.

#include <optional>
#include <span>
#include <string_view>

#include "pith/types/box.h"
#include "pith/types/large_list.h"

namespace pith {

enum class End : uint8_t { kFront, kBack };

class List {
 public:
  static constexpr Type kType = Type::kList;
  static constexpr bool kVanishesWhenEmpty = true;
  static constexpr Value kEmpty = {Encoding::kListListpack, ""};

  List(Record record, TypeContext& context)
      : record_(record), context_(context), large_(large_in(record)) {}

  size_t size() const {
    return large() != nullptr ? large()->size() : PackedDeque(record_.bytes()).size();
  }
  bool empty() const { return size() == 0; }

  /// Calls `visit` with `count` items, which must exist, starting `skip` items from one end and
  /// going away from it. It returns whether to go on.
  template <class Visit>
  void visit(End from, size_t skip, size_t count, Visit visit) const {
    if (count == 0) return;
    const bool forwards = from == End::kFront;
    for (Place place = locate(forwards ? skip : size() - 1 - skip);;
         place.block += forwards ? 1 : -1) {
      const PackedDeque block(block_at(place.block).bytes());
      size_t offset = forwards ? block.offset_of(place.index)
                               : block.offset_of(std::min(place.index + 1, block.size()));
      for (const size_t stop = forwards ? block.end() : block.begin(); offset != stop;) {
        if (!forwards) offset = block.previous(offset);
        if (!visit(block.at(offset)) || --count == 0) return;
        if (forwards) offset = block.next(offset);
      }
      place.index = forwards ? 0 : kMaxBlockSize;
    }
  }

  /// The item at an index below size(). It is valid until the List changes.
  Element at(size_t index) const;

  /// New items must not point into the List. Each is pushed in turn.
  void push(End end, std::span<const std::string_view> items);

  /// Adds an item before the one at `index`, which may be size().
  void insert(size_t index, std::string_view item);

  void set(size_t index, std::string_view item);

  /// Removes `count` items, which must exist, from one end, after showing each to `sink`.
  void pop(End end, size_t count, FunctionRef<void(Element)> sink);

  /// The same, without a look at them.
  void drop(End end, size_t count);

  /// Removes up to `limit` items that equal `item`, those nearest to one end. Returns how many.
  size_t remove(Element item, End from, size_t limit);

  /// Starts fetching both ends.
  void prefetch_ends() const;

 private:
  static constexpr size_t kMaxBlockSize = 65535;

  struct Place {
    size_t block;
    size_t index;
  };

  static LargeList* large_in(const Record& record) {
    return record.encoding() == Encoding::kListLarge ? &Box<LargeList>::open(record.data())
                                                     : nullptr;
  }
  LargeList* large() const { return large_; }
  size_t block_count() const { return large() != nullptr ? large()->block_count() : 1; }
  Record block_at(size_t index) const {
    return large() != nullptr ? large()->block(index) : record_;
  }
  Place locate(size_t index) const;
  template <class Change>
  void edit(size_t block, Change change);
  bool fits_listpack(size_t count, size_t weight, size_t share) const;
  void make_room_for(std::span<const std::string_view> items);
  void make_small_if_it_fits();
  void make_small();
  void make_large();
  size_t expected_block_bytes() const;
  void push_one(End end, Element item);
  void replace(Place place, size_t count, Element item);

  Record record_;
  TypeContext& context_;
  LargeList* large_;
};

}  // namespace pith
