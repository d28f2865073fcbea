#pragma once

// A piece of an IntegerSet. The 64-bit integers are divided into windows of 65,536, and a chunk
// holds all of the set's values in one window, or in several neighbouring ones, as offsets from its
// base:
//
//   kBits     one window, a bit for each integer    8 KiB
//   kArray16  one window, ascending offsets         2 bytes a value, up to 3,072 values
//   kArray32  several windows, ascending offsets    4 bytes a value, up to 256
//   kArray64  several windows, ascending offsets    8 bytes a value, up to 128
//
// The last two keep scattered values from paying for a chunk each.

#include <cstdint>
#include <span>
#include <vector>

#include "pith/base/function_ref.h"
#include "pith/memory/allocator.h"

namespace pith {

inline constexpr unsigned kWindowBits = 16;
inline constexpr uint64_t kWindowSize = uint64_t{1} << kWindowBits;
inline constexpr size_t kWindowBytes = kWindowSize / 8;

/// The first integer of the window that `value` is in.
inline uint64_t window_of(uint64_t value) { return value & ~(kWindowSize - 1); }

/// The values in one window: either `bits`, which may stop short, or ascending `offsets`.
struct WindowView {
  std::span<const uint8_t> bits;
  std::span<const uint16_t> offsets;

  size_t count() const;

  /// Writes the bytes from `first` on of the window's bits.
  void write_bits(size_t first, std::span<uint8_t> out) const;
};

/// Takes ascending values and says whether to go on.
using ValueVisitor = FunctionRef<bool(uint64_t)>;

/// It does not own its block: the IntegerSet does, and lends its ledger.
struct Chunk {
  enum class Kind : uint8_t { kArray16, kArray32, kArray64, kBits };

  /// Arrays are smaller up to 4,096 values, but far slower to change and to combine.
  static constexpr size_t kMaxArray16 = 3072;

  /// A window with this many values pays for a chunk of its own.
  static constexpr size_t kOwnChunkFrom = 16;

  /// A chunk for a window with `count` values, at least one.
  static Chunk from_window(uint64_t base, WindowView view, size_t count, memory::Ledger& ledger);

  /// Passes to `add`, in order, chunks for `values`, which are ascending.
  static void pack(std::span<const uint64_t> values, memory::Ledger& ledger,
                   FunctionRef<void(const Chunk&)> add);

  size_t size() const { return last + size_t{1}; }
  bool is_one_window() const { return kind == Kind::kArray16 || kind == Kind::kBits; }

  /// Whether `value` is from the base on and its offset fits.
  bool covers(uint64_t value) const;

  /// Whether insert() has room for a value that the chunk covers.
  bool has_room() const;

  bool contains(uint64_t value) const;

  /// How many values are below `value`, which is not below the base.
  size_t rank(uint64_t value) const;

  /// The value that has `rank` values before it.
  uint64_t at(size_t rank) const;

  /// Adds a value that the chunk covers and has room for. Returns whether it is new.
  bool insert(uint64_t value, memory::Ledger& ledger);

  /// Removes a value that the chunk contains and that is not its only one.
  void erase(uint64_t value, memory::Ledger& ledger);

  /// Visits the values from `first` on. Returns false if the visitor stopped it.
  bool visit(uint64_t first, ValueVisitor visitor) const;

  /// The values of a chunk that is one window.
  WindowView view() const;

  Chunk clone(memory::Ledger& ledger) const;

  /// Starts fetching what a lookup of `value` will read.
  void prefetch_for(uint64_t value) const;

  uint64_t base;  // The start of a window.
  RefSlot block;
  Kind kind;
  uint16_t last;  // The number of values, less one.
};

static_assert(sizeof(Chunk) == 16);

}  // namespace pith
