#pragma once

// Doubles as Redis reads and prints scores and coordinates.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace pith {

/// Parses what strtod() does, but for NaN, leading spaces and values out of range.
std::optional<double> parse_double(std::string_view text);

/// Parses all that strtod() does but for NaN. An empty text is zero.
std::optional<double> parse_double_leniently(std::string_view text);

/// `value` as an integer, if it is one of at most 2^62 in magnitude. Both zeros give 0.
inline std::optional<int64_t> as_whole_number(double value) {
  constexpr double kLimit = 0x1p62;
  if (value < -kLimit || value > kLimit) return std::nullopt;
  const auto whole = static_cast<int64_t>(value);
  return static_cast<double>(whole) == value ? std::optional(whole) : std::nullopt;
}

/// Room for the text of one double, which must not be NaN. A text is valid until the next call.
class DoubleDigits {
 public:
  /// A short text that reads back as `value`.
  std::string_view of(double value);

  /// As printf's "%.17g".
  std::string_view in_full(double value);

  /// With exactly four decimals. `value` must be from 0 to 10^14.
  std::string_view with_four_decimals(double value);

 private:
  std::array<char, 48> text_;
};

}  // namespace pith
