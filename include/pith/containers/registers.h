#pragma once

// The 16,384 registers of a HyperLogLog, and the loops over all of them. Packed registers take six
// bits each, lowest bit first.

#include <array>
#include <cstdint>
#include <span>

namespace pith {

inline constexpr size_t kRegisterCount = 16384;
inline constexpr size_t kPackedRegisterBytes = kRegisterCount * 6 / 8;

/// A byte for each.
struct alignas(64) Registers : std::array<uint8_t, kRegisterCount> {};

inline uint8_t packed_register(const uint8_t* packed, size_t index) {
  const size_t bit = index * 6;
  const unsigned pair = packed[bit / 8] | packed[(bit + 5) / 8] << 8;
  return pair >> bit % 8 & 63;
}

inline void set_packed_register(uint8_t* packed, size_t index, uint8_t value) {
  const size_t bit = index * 6;
  const unsigned flips = static_cast<unsigned>(value ^ packed_register(packed, index)) << bit % 8;
  packed[bit / 8] ^= static_cast<uint8_t>(flips);
  packed[(bit + 5) / 8] ^= static_cast<uint8_t>(flips >> 8);
}

struct RegisterSums {
  static constexpr unsigned kScaleBits = 39;

  /// The sum of 2^(kScaleBits - register), which is exact unless `highest` is above kScaleBits.
  uint64_t scaled_sum;
  uint32_t zeros;
  uint8_t highest;
};

/// One build of the loops.
struct RegisterKernels {
  /// Raises each register to the highest in the packed inputs.
  void (*merge)(Registers& registers, std::span<const uint8_t* const> inputs);

  RegisterSums (*sum)(const Registers& registers);

  /// Writes kPackedRegisterBytes.
  void (*pack)(const Registers& registers, uint8_t* packed);
};

/// The build that runs on any processor, and the fastest that runs on this one.
const RegisterKernels& portable_register_kernels();
const RegisterKernels& register_kernels();

}  // namespace pith
