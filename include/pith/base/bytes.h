#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace pith {

static_assert(std::endian::native == std::endian::little, "packed layouts assume little-endian");

/// Reads a T from memory of any alignment.
template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

/// Writes a T to memory of any alignment.
template <class T>
void store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

/// The bytes of a plain object.
template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Up to 8 bytes as one word, reading nothing past them. Among inputs of one size, equal words
/// mean equal bytes.
inline uint64_t short_word(const char* bytes, size_t size) {
  if (size >= 4) return load<uint32_t>(bytes) | uint64_t{load<uint32_t>(bytes + size - 4)} << 32;
  if (size == 0) return 0;
  return load<uint8_t>(bytes) | uint64_t{load<uint8_t>(bytes + size / 2)} << 8 |
         uint64_t{load<uint8_t>(bytes + size - 1)} << 16;
}

/// memcmp() == 0, without the call for the short strings that most keys are.
[[gnu::always_inline]] inline bool same_bytes(const char* a, const char* b, size_t size) {
  if (size <= 8) return short_word(a, size) == short_word(b, size);
  if (size > 16) return std::memcmp(a, b, size) == 0;
  return ((load<uint64_t>(a) ^ load<uint64_t>(b)) |
          (load<uint64_t>(a + size - 8) ^ load<uint64_t>(b + size - 8))) == 0;
}

/// memcpy(), without the call for short strings. Returns the end of what it wrote.
[[gnu::always_inline]] inline char* copy_bytes(char* to, std::string_view bytes) {
  const char* from = bytes.data();
  const size_t size = bytes.size();
  const auto both_ends = [&](size_t width) {
    std::memcpy(to, from, width);
    std::memcpy(to + size - width, from + size - width, width);
  };
  if (size > 32) {
    std::memcpy(to, from, size);
  } else if (size >= 16) {
    both_ends(16);
  } else if (size >= 8) {
    both_ends(8);
  } else if (size >= 4) {
    both_ends(4);
  } else if (size > 0) {
    to[size / 2] = from[size / 2];
    both_ends(1);
  }
  return to + size;
}

/// The fewest bytes, 1 to 8, that hold `value` in two's complement.
inline size_t signed_width(int64_t value) {
  const auto magnitude = static_cast<uint64_t>(value < 0 ? ~value : value);
  return static_cast<size_t>(std::bit_width(magnitude)) / 8 + 1;
}

/// Reads a little-endian two's complement integer of 1 to 8 bytes.
inline int64_t load_signed(const char* from, size_t width) {
  uint64_t word = 0;
  if (width >= 4) {
    word = load<uint32_t>(from) | uint64_t{load<uint32_t>(from + width - 4)} << (width - 4) * 8;
  } else {
    word = load<uint8_t>(from) | uint64_t{load<uint8_t>(from + width / 2)} << width / 2 * 8 |
           uint64_t{load<uint8_t>(from + width - 1)} << (width - 1) * 8;
  }
  const size_t unused_bits = 64 - width * 8;
  return static_cast<int64_t>(word << unused_bits) >> unused_bits;
}

inline constexpr size_t kCacheLine = 64;

/// Starts fetching the cache line at `address`, which need not be valid.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC deletes loops and calls whose only effect is a prefetch.
  asm volatile("");
}

/// Starts fetching every cache line of a range.
inline void prefetch(std::string_view bytes) {
  prefetch(bytes.data());
  for (size_t at = kCacheLine; at < bytes.size(); at += kCacheLine) prefetch(bytes.data() + at);
  prefetch(bytes.data() + bytes.size() - (bytes.empty() ? 0 : 1));
}

}  // namespace pith
