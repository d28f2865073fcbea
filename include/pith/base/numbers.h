#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "pith/base/bytes.h"

namespace pith {

inline constexpr int64_t kMinInt64 = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kMaxInt64 = std::numeric_limits<int64_t>::max();

/// The length of "-9223372036854775808".
inline constexpr size_t kMaxIntegerLength = 20;

/// The longest text that can be a float.
inline constexpr size_t kMaxFloatLength = 5119;

/// Parses an integer in its one canonical spelling: no plus sign, spaces, leading zeros or "-0".
inline std::optional<int64_t> parse_integer(std::string_view text) {
  if (text.empty() || text.size() > kMaxIntegerLength) return std::nullopt;
  const bool negative = text[0] == '-';
  if (negative) text.remove_prefix(1);
  if (text.empty() || text.size() == kMaxIntegerLength) return std::nullopt;
  if (text[0] == '0' && (negative || text.size() > 1)) return std::nullopt;
  uint64_t magnitude = 0;  // Nineteen digits cannot overflow it.
  for (const char c : text) {
    const auto digit = static_cast<unsigned>(c - '0');
    if (digit > 9) return std::nullopt;
    magnitude = magnitude * 10 + digit;
  }
  if (magnitude > uint64_t{kMaxInt64} + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
}

/// The digits of a number below 10^8, a byte each and the highest first. Each step halves every
/// lane of the word, dividing by multiplication.
inline uint64_t eight_digits(uint64_t number) {
  const uint64_t fours = number / 10'000 | (number % 10'000) << 32;
  const uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007f0000007f;
  const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
  return tens | (twos - tens * 10) << 8;
}

/// These two need room for kMaxIntegerLength characters, and return the end of the number.
inline char* write_unsigned(char* to, uint64_t value) {
  constexpr uint64_t kEightDigits = 100'000'000;
  const bool is_long = value >= kEightDigits;
  if (is_long) {
    to = write_unsigned(to, value / kEightDigits);
    value %= kEightDigits;
  }
  const uint64_t digits = eight_digits(value);
  const int zeros = is_long ? 0 : std::countr_zero(digits | uint64_t{1} << 56) / 8;
  store(to, (digits | 0x3030303030303030) >> 8 * zeros);
  return to + 8 - zeros;
}
inline char* write_integer(char* to, int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  if (bits < 10) {
    *to = static_cast<char>('0' + value);
    return to + 1;
  }
  *to = '-';
  return value < 0 ? write_unsigned(to + 1, 0 - bits) : write_unsigned(to, bits);
}

/// Room for the text of one integer.
class Digits {
 public:
  /// The text is valid until the next call.
  std::string_view of(int64_t value) { return {text_.data(), write_integer(text_.data(), value)}; }

 private:
  // More than is needed, so that the compiler can see that copy_bytes() stays within it.
  std::array<char, 2 * kMaxIntegerLength> text_;
};

/// `a + b`, or nothing if that overflows.
inline std::optional<int64_t> checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return std::nullopt;
  return sum;
}

/// `a * b`, or nothing if that overflows.
inline std::optional<int64_t> checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return std::nullopt;
  return product;
}

/// Parses what strtold() does, but for NaN, leading spaces and values out of range.
std::optional<long double> parse_long_double(std::string_view text);

/// INCRBYFLOAT's format: no exponent, and up to 17 decimals without trailing zeros.
std::string format_long_double(long double value);

/// INFO's format for sizes, such as "512B" and "1.50M".
std::string format_bytes(uint64_t bytes);

}  // namespace pith
