#include "pith/types/bit_field.h"

#include <algorithm>
#include <array>

namespace pith {
namespace {

// The bytes that a field touches, as one big-endian number.
__uint128_t read_bytes(const BitField& field, const String& string) {
  std::array<uint8_t, 9> buffer;
  const auto bytes = std::span(buffer).first(field.end_byte() - field.offset / 8);
  string.read(field.offset / 8, bytes);
  __uint128_t number = 0;
  for (const uint8_t byte : bytes) number = number << 8 | byte;
  return number;
}

unsigned bits_after(const BitField& field) {
  return static_cast<unsigned>(field.end_byte() * 8 - field.offset - field.width);
}

// The field's value whose bits are the lowest of `bits`.
int64_t wrapped(const BitField& field, uint64_t bits) {
  const unsigned unused = 64 - field.width;
  return field.is_signed ? static_cast<int64_t>(bits << unused) >> unused
                         : static_cast<int64_t>(bits << unused >> unused);
}

}  // namespace

int64_t BitField::read(const String& string) const {
  return wrapped(*this, static_cast<uint64_t>(read_bytes(*this, string) >> bits_after(*this)));
}

void BitField::write(String& string, int64_t value) const {
  const __uint128_t mask = ((__uint128_t{1} << width) - 1) << bits_after(*this);
  __uint128_t number = (read_bytes(*this, string) & ~mask) |
                       (static_cast<__uint128_t>(value) << bits_after(*this) & mask);
  std::array<char, 9> bytes;
  const size_t size = end_byte() - offset / 8;
  for (size_t i = size; i-- > 0; number >>= 8) bytes[i] = static_cast<char>(number);
  string.write(offset / 8, {bytes.data(), size});
}

std::optional<int64_t> BitField::fit(__int128_t value, Overflow overflow) const {
  const __int128_t most = (__int128_t{1} << (is_signed ? width - 1 : width)) - 1;
  const __int128_t nearest = std::clamp(value, is_signed ? -most - 1 : 0, most);
  if (nearest == value || overflow == Overflow::kSaturate) return static_cast<int64_t>(nearest);
  if (overflow == Overflow::kFail) return std::nullopt;
  return wrapped(*this, static_cast<uint64_t>(value));
}

}  // namespace pith
