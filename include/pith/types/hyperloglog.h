#pragma once

// A HyperLogLog is a String with Redis's bytes, since users GET and SET them:
//
//   "HYLL" | 0 if dense, 1 if sparse | 3 unused bytes | the last count (8 bytes) | registers
//
// The count's highest bit says that it is out of date. Dense registers are packed (registers.h),
// and sparse ones are runs (sparse_registers.h).

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pith/containers/registers.h"
#include "pith/types/sparse_registers.h"
#include "pith/types/string.h"

namespace pith {

/// All but is_one() throw CorruptRegisters, and have then changed no register.
class HyperLogLog {
 public:
  /// One that has seen nothing.
  static const Value kEmpty;

  /// Whether a String has the header and the size of one.
  static bool is_one(const String& string);

  /// The number of distinct elements that registers stand for.
  static uint64_t estimate(const Registers& registers);

  /// Starts fetching what add() will read of a String, which may be any.
  static void prefetch_for(const String& string, std::string_view element);

  /// `string` must be one.
  HyperLogLog(const String& string, const Settings& settings);

  bool is_dense() const { return bytes()[kEncodingAt] == 0; }

  /// The bytes after the header.
  std::span<const uint8_t> body() const { return bytes().subspan(kHeaderSize); }

  /// Returns whether a register changed.
  bool add(std::span<const std::string_view> elements);

  /// Raises the registers to those given, and becomes dense if asked to.
  void raise_to(const Registers& registers, bool as_dense);

  /// Whether count() would change the bytes, by remembering its result.
  bool is_count_stale() const { return bytes()[kHeaderSize - 1] >= 0x80; }
  uint64_t count();

  void make_dense();

 private:
  static constexpr size_t kEncodingAt = 4;
  static constexpr size_t kHeaderSize = 16;

  std::span<const uint8_t> bytes() const { return string_.plain_bytes(); }
  bool raise(size_t index, uint8_t value);
  void mark_stale() { string_.edit_bytes()[kHeaderSize - 1] |= 0x80; }

  String string_;
  size_t max_sparse_size_;
};

/// The highest of each register among HyperLogLogs, which must not change until registers().
class RegisterUnion {
 public:
  /// Throws CorruptRegisters.
  void add(const HyperLogLog& input);

  bool has_dense_input() const { return !dense_.empty(); }
  const Registers& registers();

 private:
  Registers registers_{};
  std::vector<const uint8_t*> dense_;  // They are merged in one pass at the end.
};

}  // namespace pith
