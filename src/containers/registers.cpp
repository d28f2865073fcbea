#include "pith/containers/registers.h"

#include <algorithm>

#include "pith/base/bytes.h"
#include "pith/base/kernel.h"

namespace pith {
namespace {

constexpr size_t kLanes = 32;
using Bytes = uint8_t __attribute__((vector_size(kLanes)));
using Pairs = uint16_t __attribute__((vector_size(kLanes)));
using Words = uint64_t __attribute__((vector_size(kLanes)));

// Each 16-bit lane gets two registers, at bit 0 in even lanes and at bit 4 in odd ones. They are
// compared where they lie, and shifted into place only once for all inputs.
PITH_KERNEL void merge(Registers& registers, std::span<const uint8_t* const> inputs) {
  constexpr uint64_t kLowMask = 0x03f0003f03f0003f;
  const auto low_mask = reinterpret_cast<Pairs>(Words{} + kLowMask);
  const auto high_mask = reinterpret_cast<Pairs>(Words{} + (kLowMask << 6));
  const auto align = reinterpret_cast<Pairs>(Words{} + 0x0001001000010010);
  // A load starts four bytes early, so that each half has its own twelve. The ends go one by one.
  for (size_t first = kLanes; first < kRegisterCount - kLanes; first += kLanes) {
    Pairs low{};
    Pairs high{};
    for (const uint8_t* input : inputs) {
      Bytes bytes;
      std::memcpy(&bytes, input + first * 6 / 8 - 4, kLanes);
      const auto pairs = reinterpret_cast<Pairs>(__builtin_shufflevector(
          bytes, bytes, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11, 12, 13, 14, 14, 15, 16, 17, 17, 18, 19,
          20, 20, 21, 22, 23, 23, 24, 25, 26, 26, 27));
      const Pairs lows = pairs & low_mask;
      const Pairs highs = pairs & high_mask;
      low = low > lows ? low : lows;
      high = high > highs ? high : highs;
    }
    const auto merged = reinterpret_cast<Bytes>(low * align >> 4 | high * align >> 2);
    Bytes before;
    std::memcpy(&before, &registers[first], kLanes);
    const Bytes after = before > merged ? before : merged;
    std::memcpy(&registers[first], &after, kLanes);
  }
  for (const uint8_t* input : inputs) {
    for (const size_t end : {size_t{0}, kRegisterCount - kLanes}) {
      for (size_t first = end; first < end + kLanes; first += 4) {
        const uint8_t* const three = input + first / 4 * 3;
        const uint32_t four = load<uint16_t>(three) | uint32_t{three[2]} << 16;
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; ++i) {
          registers[first + i] = std::max<uint8_t>(registers[first + i], four >> 6 * i & 63);
        }
      }
    }
  }
}

PITH_KERNEL RegisterSums sum(const Registers& registers) {
  constexpr size_t kCountableAtOnce = 128 * kLanes;  // A lane counts its zeros in a byte.
  const Words one = Words{} + (uint64_t{1} << RegisterSums::kScaleBits);
  RegisterSums sums{};
  for (size_t start = 0; start < kRegisterCount; start += kCountableAtOnce) {
    Words scaled{};
    Bytes zeros{};
    Bytes highest{};
    for (size_t first = start; first < start + kCountableAtOnce; first += kLanes) {
      Bytes bytes;
      std::memcpy(&bytes, &registers[first], kLanes);
      zeros -= reinterpret_cast<Bytes>(bytes == 0);
      highest = highest > bytes ? highest : bytes;
#pragma GCC unroll 8
      for (unsigned shift = 0; shift < 64; shift += 8) {
        scaled += one >> (reinterpret_cast<Words>(bytes) >> shift & 63);
      }
    }
    for (size_t lane = 0; lane < kLanes; ++lane) {
      if (lane < kLanes / 8) sums.scaled_sum += scaled[lane];
      sums.zeros += zeros[lane];
      sums.highest = std::max<uint8_t>(sums.highest, highest[lane]);
    }
  }
  return sums;
}

constexpr RegisterKernels kPortable = {merge, sum};
constexpr RegisterKernels kVector = {vector_build<merge>, vector_build<sum>};

}  // namespace

void pack_registers(const Registers& registers, uint8_t* packed) {
  for (size_t first = 0; first < kRegisterCount; first += 4, packed += 3) {
    const auto bytes = load<uint32_t>(&registers[first]);
    const uint32_t four =
        (bytes & 0x3f) | (bytes >> 2 & 0xfc0) | (bytes >> 4 & 0x3f000) | (bytes >> 6 & 0xfc0000);
    std::memcpy(packed, &four, 3);
  }
}

const RegisterKernels& portable_register_kernels() { return kPortable; }

const RegisterKernels& register_kernels() {
  return has_vector_instructions() ? kVector : kPortable;
}

}  // namespace pith
