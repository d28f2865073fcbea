#include "pith/containers/registers.h"

#include <algorithm>

#include "pith/base/bytes.h"
#include "pith/base/kernel.h"

namespace pith {
namespace {

constexpr size_t kLanes = 32;
using Bytes = uint8_t __attribute__((vector_size(kLanes)));
using Pairs = uint16_t __attribute__((vector_size(kLanes)));
using HalfWords = uint32_t __attribute__((vector_size(kLanes)));
using Words = uint64_t __attribute__((vector_size(kLanes)));

template <class Vector>
PITH_KERNEL void raise(Vector& highest, const Vector& other) {
  const Vector before = highest;
  highest = before > other ? before : other;
}

// Each 16-bit lane gets two registers, at bit 0 in even lanes and at bit 4 in odd ones. They are
// compared where they lie, and shifted into place only once for all inputs.
PITH_KERNEL void merge(Registers& registers, std::span<const uint8_t* const> inputs) {
  constexpr uint64_t kLowMask = 0x03f0003f03f0003f;
  const auto low_mask = reinterpret_cast<Pairs>(Words{} + kLowMask);
  const auto high_mask = reinterpret_cast<Pairs>(Words{} + (kLowMask << 6));
  const auto align = reinterpret_cast<Pairs>(Words{} + 0x0001001000010010);
  // A load starts four bytes early, so that each half has its own twelve. The ends go one by one.
  constexpr size_t kAtOnce = 3;
  static_assert((kRegisterCount / kLanes - 2) % kAtOnce == 0);
  for (size_t first = kLanes; first < kRegisterCount - kLanes; first += kAtOnce * kLanes) {
    std::array<Pairs, kAtOnce> low{};
    std::array<Pairs, kAtOnce> high{};
    for (const uint8_t* input : inputs) {
#pragma GCC unroll 3
      for (size_t i = 0; i < kAtOnce; ++i) {
        Bytes bytes;
        std::memcpy(&bytes, input + first / 4 * 3 + i * kLanes / 4 * 3 - 4, kLanes);
        const auto pairs = reinterpret_cast<Pairs>(__builtin_shufflevector(
            bytes, bytes, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11, 12, 13, 14, 14, 15, 16, 17, 17, 18,
            19, 20, 20, 21, 22, 23, 23, 24, 25, 26, 26, 27));
        raise(low[i], pairs & low_mask);
        raise(high[i], pairs & high_mask);
      }
    }
#pragma GCC unroll 3
    for (size_t i = 0; i < kAtOnce; ++i) {
      Bytes merged;
      std::memcpy(&merged, &registers[first + i * kLanes], kLanes);
      raise(merged, reinterpret_cast<Bytes>(low[i] * align >> 4 | high[i] * align >> 2));
      std::memcpy(&registers[first + i * kLanes], &merged, kLanes);
    }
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

// So few that neither a byte that counts zeros nor a 32-bit lane of sum_part() overflows.
constexpr size_t kPart = 64 * kLanes;

// The sum of 2^(kScaleBits - register) over a part, if none of them is above kBits.
template <class Vector, unsigned kBits>
PITH_KERNEL uint64_t sum_part(const uint8_t* registers) {
  constexpr unsigned kLaneBits = sizeof(Vector{}[0]) * 8;
  const Vector one = (Vector{} + 1) << kBits;
  Vector scaled{};
  for (size_t first = 0; first < kPart; first += kLanes) {
    Vector bytes;
    std::memcpy(&bytes, registers + first, kLanes);
#pragma GCC unroll 8
    for (unsigned shift = 0; shift < kLaneBits; shift += 8)
      scaled += one >> (bytes >> shift & (kLaneBits - 1));
  }
  uint64_t total = 0;
  for (size_t lane = 0; lane < kLanes * 8 / kLaneBits; ++lane) total += scaled[lane];
  return total << (RegisterSums::kScaleBits - kBits);
}

PITH_KERNEL RegisterSums sum(const Registers& registers) {
  constexpr unsigned kNarrowBits = 23;
  RegisterSums sums{};
  for (size_t start = 0; start < kRegisterCount; start += kPart) {
    Bytes zeros{};
    Bytes highest{};
#pragma GCC unroll 4
    for (size_t first = 0; first < kPart; first += kLanes) {
      Bytes bytes;
      std::memcpy(&bytes, &registers[start + first], kLanes);
      zeros -= reinterpret_cast<Bytes>(bytes == 0);
      raise(highest, bytes);
    }
    uint8_t highest_here = 0;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      sums.zeros += zeros[lane];
      highest_here = std::max<uint8_t>(highest_here, highest[lane]);
    }
    sums.highest = std::max(sums.highest, highest_here);
    sums.scaled_sum += highest_here <= kNarrowBits
                           ? sum_part<HalfWords, kNarrowBits>(&registers[start])
                           : sum_part<Words, RegisterSums::kScaleBits>(&registers[start]);
  }
  return sums;
}

PITH_KERNEL void pack(const Registers& registers, uint8_t* packed) {
  constexpr size_t kPackedLanes = kLanes / 4 * 3;
  for (size_t first = 0; first < kRegisterCount; first += kLanes, packed += kPackedLanes) {
    HalfWords fours;
    std::memcpy(&fours, &registers[first], kLanes);
    const auto bytes = reinterpret_cast<Bytes>((fours & 0x3f) | (fours >> 2 & 0xfc0) |
                                               (fours >> 4 & 0x3f000) | (fours >> 6 & 0xfc0000));
    const Bytes close =
        __builtin_shufflevector(bytes, bytes, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18,
                                20, 21, 22, 24, 25, 26, 28, 29, 30, 31, 31, 31, 31, 31, 31, 31, 31);
    // A whole vector is the quicker store, and the next one overwrites its end.
    if (first + kLanes < kRegisterCount) {
      std::memcpy(packed, &close, kLanes);
    } else {
      std::memcpy(packed, &close, kPackedLanes);
    }
  }
}

constexpr RegisterKernels kPortable = {merge, sum, pack};
constexpr RegisterKernels kVector = {vector_build<merge>, vector_build<sum>, vector_build<pack>};

}  // namespace

const RegisterKernels& portable_register_kernels() { return kPortable; }

const RegisterKernels& register_kernels() {
  return has_vector_instructions() ? kVector : kPortable;
}

}  // namespace pith
