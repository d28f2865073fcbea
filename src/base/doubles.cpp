// The digits come from Grisu2 (Loitsch, "Printing floating-point numbers quickly and accurately
// with integers"). std::to_chars would be shorter than Redis for about one double in 2,000.

#include "pith/base/doubles.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

#include "pith/base/numbers.h"

namespace pith {
namespace {

// significand * 2^exponent
struct Binary {
  uint64_t significand;
  int exponent;
};

// digits * 10^exponent
struct Decimal {
  uint64_t digits;
  int exponent;
};

constexpr int kFirstPower = -348;
constexpr int kPowerStep = 8;
constexpr int kPowerCount = 87;

// Works with 124 bits, so that the errors of all steps stay far below the 64 that are kept.
constexpr Binary power_of_ten(int power) {
  constexpr int kBits = 124;
  __uint128_t wide = __uint128_t{1} << (kBits - 1);
  int exponent = 1 - kBits;
  for (; power != 0; power += power < 0 ? 1 : -1) {
    wide = power < 0 ? wide * 16 / 10 : wide * 10;
    exponent -= power < 0 ? 4 : 0;
    for (; wide >> kBits != 0; wide >>= 1) ++exponent;
  }
  return {static_cast<uint64_t>(((wide >> (kBits - 65)) + 1) >> 1), exponent + kBits - 64};
}

constexpr auto kPowers = [] {
  std::array<Binary, kPowerCount> powers{};
  for (int i = 0; i < kPowerCount; ++i) powers[i] = power_of_ten(kFirstPower + i * kPowerStep);
  return powers;
}();

// The power that leaves 32 to 60 bits after the point of a number with this exponent.
int power_index_for(int exponent) {
  constexpr double kLog10Of2 = 0.30102999566398114;
  int index = (static_cast<int>(-(exponent + kPowerCount) * kLog10Of2) - kFirstPower) / kPowerStep;
  while (exponent + kPowers[index].exponent + 64 < -60) ++index;
  while (exponent + kPowers[index].exponent + 64 > -32) --index;
  return index;
}

uint64_t multiply_rounded(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>((__uint128_t{a} * b + (uint64_t{1} << 63)) >> 64);
}

// Cuts `high` to the fewest digits that leave it less than `width` lower, and then steps the last
// digit down toward the number that lies `above` below it. All three have `point` binary places.
Decimal cut_digits(uint64_t high, uint64_t width, uint64_t above, int point) {
  const uint64_t one = uint64_t{1} << point;
  Decimal result = {high >> point, 0};
  uint64_t rest = high & (one - 1);
  uint64_t step = one;
  if (rest <= width) {
    for (; result.digits >= 10 && rest + result.digits % 10 * step <= width; step *= 10) {
      rest += result.digits % 10 * step;
      result = {result.digits / 10, result.exponent + 1};
    }
  } else {
    do {
      rest *= 10;
      width *= 10;
      above *= 10;
      result = {result.digits * 10 + (rest >> point), result.exponent - 1};
      rest &= one - 1;
    } while (rest >= width);
  }
  for (; rest < above && width - rest >= step; rest += step) {
    if (rest + step >= above && above - rest <= rest + step - above) break;
    --result.digits;
  }
  return result;
}

Decimal to_decimal(double positive) {
  constexpr uint64_t kHiddenBit = uint64_t{1} << 52;
  const auto bits = std::bit_cast<uint64_t>(positive);
  const auto biased = static_cast<int>(bits >> 52);
  const uint64_t significand = (bits & (kHiddenBit - 1)) | (biased == 0 ? 0 : kHiddenBit);

  // In quarters of the last place, the neighbours' midpoints are whole numbers.
  const uint64_t quarters = significand * 4;
  const int shift = std::countl_zero(quarters + 2);
  const int exponent = std::max(biased, 1) - 1075 - 2 - shift;
  const int index = power_index_for(exponent);
  const auto scaled = [&](uint64_t number) {
    return multiply_rounded(number << shift, kPowers[index].significand);
  };
  const uint64_t high = scaled(quarters + 2) - 1;
  const uint64_t low = scaled(quarters - (significand == kHiddenBit ? 1 : 2)) + 1;
  Decimal result = cut_digits(high, high - low, high - scaled(quarters),
                              -(exponent + kPowers[index].exponent + 64));
  result.exponent -= kFirstPower + index * kPowerStep;
  return result;
}

char* append(char* to, std::string_view text) { return std::copy(text.begin(), text.end(), to); }

char* write_decimal(char* to, Decimal number) {
  Digits buffer;
  const std::string_view digits = buffer.of(static_cast<int64_t>(number.digits));
  const int whole_digits = static_cast<int>(digits.size()) + number.exponent;
  const int magnitude = std::abs(whole_digits - 1);
  if (number.exponent >= 0 && number.exponent < 8) {
    return std::fill_n(append(to, digits), number.exponent, '0');
  }
  if (number.exponent < 0 && (number.exponent > -7 || magnitude < 4)) {
    if (whole_digits <= 0) return append(std::fill_n(append(to, "0."), -whole_digits, '0'), digits);
    const auto point = static_cast<size_t>(whole_digits);
    return append(append(append(to, digits.substr(0, point)), "."), digits.substr(point));
  }
  *to++ = digits[0];
  if (digits.size() > 1) to = append(append(to, "."), digits.substr(1));
  return write_integer(append(to, whole_digits > 0 ? "e+" : "e-"), magnitude);
}

// The common spellings, which need no terminated copy.
std::optional<double> parse_plain(std::string_view text) {
  if (const auto integer = parse_integer(text)) return static_cast<double>(*integer);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || std::isnan(value)) return std::nullopt;
  return value;
}

std::optional<double> parse_any(std::string_view text, bool checks_range) {
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(terminated.c_str(), &end);
  if (end != terminated.c_str() + terminated.size() || std::isnan(value)) return std::nullopt;
  if (checks_range && errno == ERANGE && (std::isinf(value) || value == 0)) return std::nullopt;
  return value;
}

}  // namespace

std::optional<double> parse_double(std::string_view text) {
  if (const auto value = parse_plain(text)) return value;
  if (text.empty() || std::isspace(static_cast<unsigned char>(text[0])) != 0) return std::nullopt;
  return parse_any(text, true);
}

std::optional<double> parse_double_leniently(std::string_view text) {
  if (const auto value = parse_plain(text)) return value;
  return parse_any(text, false);
}

std::string_view DoubleDigits::of(double value) {
  char* to = text_.data();
  if (std::signbit(value)) *to++ = '-';
  value = std::abs(value);
  if (const auto whole = as_whole_number(value)) return {text_.data(), write_integer(to, *whole)};
  return {text_.data(),
          std::isinf(value) ? append(to, "inf") : write_decimal(to, to_decimal(value))};
}

std::string_view DoubleDigits::in_full(double value) {
  if (std::abs(value) < 1e17 && as_whole_number(value)) return of(value);
  return {text_.data(),
          std::to_chars(text_.begin(), text_.end(), value, std::chars_format::general, 17).ptr};
}

std::string_view DoubleDigits::with_four_decimals(double value) {
  constexpr int64_t kScale = 10'000;
  const int64_t scaled = std::llrint(value * kScale);
  char* const point = write_integer(text_.data(), scaled / kScale);
  // The leading one keeps the zeros after it, and then gives way to the point.
  char* const end = write_integer(point, kScale + scaled % kScale);
  *point = '.';
  return {text_.data(), end};
}

}  // namespace pith
