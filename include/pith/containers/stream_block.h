#pragma once

// Consecutive entries of a Stream, in one block:
//
//   block    Head | names of its first entry | run | run | ... | at least 8 spare bytes
//   run      offset of the next run, or zero (4 bytes) | up to 16 entries
//   entry    tag | id, unless the tag says it all | names, unless they are the block's | values
//   names    count | string...
//   string   size * 2, and the bytes | or, for an integer that is not negative, value * 2 + 1
//
// A tag has a bit for "deleted", one for "has its own names", and the step from the id before:
//
//   0      the next sequence number
//   1-61   that many milliseconds later, sequence zero
//   62     the milliseconds follow, sequence zero
//   63     the milliseconds and the sequence follow
//
// A run starts afresh from the block's first millisecond, so a search hops from run to run and then
// decodes at most 16 entries. Counts, sizes and values take a byte for each 7 bits, with the width
// in the first byte's lowest bits, so one load reads them.

#include <bit>
#include <span>
#include <string_view>

#include "pith/containers/element.h"
#include "pith/containers/stream_id.h"
#include "pith/memory/allocator.h"

namespace pith {

/// Names and values in turn. There is at least one pair.
using StreamFields = std::span<const std::string_view>;

/// Reads numbers and strings in a block, one after another.
struct PackedReader {
  [[gnu::always_inline]] uint64_t number() {
    const auto word = load<uint64_t>(at);
    if ((word & 0xff) == 0) [[unlikely]] {
      at += 9;
      return load<uint64_t>(at - 8);
    }
    const int width = std::countr_zero(word) + 1;
    at += width;
    return word << (64 - 8 * width) >> (64 - 7 * width);
  }

  [[gnu::always_inline]] Element string() {
    const uint64_t head = number();
    if ((head & 1) != 0) return Element::of(static_cast<int64_t>(head >> 1));
    at += head >> 1;
    return Element::of_word({at - (head >> 1), head >> 1});
  }

  const char* at;
};

/// An entry in a block. It is valid until an entry is added or removed.
struct StreamEntry {
  size_t pair_count() const { return PackedReader{names}.number(); }

  /// Calls `action(name, value)` for each field. A negative integer comes as a word.
  template <class Action>
  [[gnu::always_inline]] void for_each_field(Action action) const {
    PackedReader name_reader{names};
    PackedReader value_reader{values};
    for (size_t left = name_reader.number(); left > 0; --left) {
      action(name_reader.string().word(), value_reader.string());
    }
  }

  StreamId id;
  const char* names = nullptr;
  const char* values = nullptr;
};

/// A view of a block.
class StreamBlock {
 public:
  static constexpr size_t kRunLength = 16;

  /// The most that room_for() may say of an entry.
  static constexpr size_t kMaxEntrySize = size_t{1} << 30;

  struct Head {
    StreamId first;  // These two count deleted entries as well.
    StreamId last;
    uint32_t used;
    uint32_t first_run;
    uint32_t last_run;
    uint32_t entries;
    uint32_t live;

    /// The size of the same entries in Redis, by which stream-node-max-bytes ends a block.
    uint32_t weight;
  };

  /// Walks through the entries, deleted ones too.
  class Cursor {
   public:
    /// Starts before the last run whose first id is at most `id`, or else before the first.
    Cursor(StreamBlock block, StreamId id);

    /// Moves to the next entry, and returns whether there is one.
    bool advance();

    const StreamEntry& entry() const { return entry_; }
    bool is_deleted() const { return (load<uint8_t>(tag_) & kDeleted) != 0; }

    /// Marks the entry, which must be live, as deleted.
    void erase();

   private:
    char* bytes_;
    char* tag_ = nullptr;
    const char* next_;
    size_t index_ = 0;  // Of the next entry, from the start of a run.
    StreamEntry entry_;
  };

  /// Enough bytes for an entry, as the first of a block or a later one.
  static size_t room_for(size_t strings, size_t text_size) { return text_size + 5 * strings + 48; }

  /// Makes a block with no entries, for a first one with that id and those names. `bytes` must
  /// have a Head's size and room_for() the entry.
  static void format(char* bytes, StreamId id, StreamFields fields);

  explicit StreamBlock(Ref block) : bytes_(memory::address(block)) {}

  Head& head() const { return *reinterpret_cast<Head*>(bytes_); }

  /// How many bytes the block needs if it is to take no more entries.
  size_t tight_size() const { return (size_t{head().used} + 15) / 8 * 8; }

  /// Adds an entry with an id above all others. There must be room_for() it after the used bytes.
  void append(StreamId id, StreamFields fields);

 private:
  static constexpr uint8_t kDeleted = 0x80;
  static constexpr uint8_t kOwnNames = 0x40;

  bool shares_names(StreamFields fields) const;

  char* bytes_;
};

}  // namespace pith
