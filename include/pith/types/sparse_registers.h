#pragma once

// The registers of a sparse HyperLogLog, as runs of equal ones:
//
//   00nnnnnn            n + 1 zeros
//   01nnnnnn nnnnnnnn   n + 1 zeros
//   1vvvvvnn            n + 1 registers of v + 1
//
// The bytes may be anything that a client has SET.

#include <array>
#include <cstdint>
#include <exception>
#include <span>

#include "pith/base/function_ref.h"
#include "pith/containers/registers.h"

namespace pith {

/// The runs do not add up to all registers.
class CorruptRegisters : public std::exception {};

struct RegisterRun {
  uint8_t value;
  size_t length;
  size_t bytes;
};

/// The highest register that a run can hold.
inline constexpr uint8_t kMaxSparseRegister = 32;

/// Calls `visit` with the first index of each run, and the run. Throws CorruptRegisters.
void for_each_run(std::span<const uint8_t> runs, FunctionRef<void(size_t, RegisterRun)> visit);

/// Raises `registers` to those of the runs. Throws CorruptRegisters.
void merge_runs(std::span<const uint8_t> runs, Registers& registers);

/// Bytes to put in the place of others.
struct RunPatch {
  size_t offset = 0;
  size_t removed = 0;  // Zero if nothing changes.
  size_t size = 0;
  std::array<uint8_t, 20> bytes{};

  /// By how much the bytes grew before neighbours were joined, which is what Redis limits.
  size_t growth = 0;
};

/// What raises one register to `value`, giving the very bytes that Redis does. Throws
/// CorruptRegisters.
RunPatch raise_register(std::span<const uint8_t> runs, size_t index, uint8_t value);

}  // namespace pith
