// Writing scores is most of the work of a range, so they go straight into the output buffer.

#include <bit>

#include "pith/commands/sorted_set_parts.h"

namespace pith {
namespace {

constexpr uint64_t kEightDigits = 100'000'000;
constexpr uint64_t kZeros = 0x3030303030303030;

// More than a score needs with its framing, or a short name's framing and a score.
constexpr size_t kRoom = 96;
constexpr size_t kShortName = 99;

// The eight digits of `number` as bytes from 0 to 9, the first in the lowest. Each step halves all
// groups at once, dividing by way of a multiplication.
uint64_t spread_digits(uint64_t number) {
  const uint64_t fours = number / 10'000 | number % 10'000 << 32;
  const uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007f0000007f;
  const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
  return tens | (twos - tens * 10) << 8;
}

// `size` is below 100.
[[gnu::always_inline]] inline char* write_bulk_header(char* to, size_t size) {
  *to++ = '$';
  if (size >= 10) *to++ = static_cast<char>('0' + size / 10);
  *to++ = static_cast<char>('0' + (size < 10 ? size : size % 10));
  return copy_bytes(to, "\r\n");
}

[[gnu::always_inline]] inline char* write_score_header(char* to, size_t size,
                                                       resp::Protocol protocol) {
  return protocol == resp::Protocol::kResp2 ? write_bulk_header(to, size) : copy_bytes(to, ",");
}

[[gnu::noinline]] char* write_any_score(char* to, double score, resp::Protocol protocol) {
  DoubleDigits digits;
  const std::string_view text = digits.of(score);
  to = write_score_header(to, text.size(), protocol);
  return copy_bytes(std::copy(text.begin(), text.end(), to), "\r\n");
}

// The short way is for positive whole numbers of up to 16 digits: points, times and geohashes.
[[gnu::always_inline]] inline char* write_score(char* to, double score, resp::Protocol protocol) {
  const int64_t whole = score >= 1 && score < 1e16 ? static_cast<int64_t>(score) : -1;
  if (whole < 0 || static_cast<double>(whole) != score) return write_any_score(to, score, protocol);
  const auto number = static_cast<uint64_t>(whole);
  const bool is_long = number >= kEightDigits;
  const uint64_t head = spread_digits(is_long ? number / kEightDigits : number);
  const auto zeros = static_cast<size_t>(std::countr_zero(head)) / 8;
  to = write_score_header(to, (is_long ? 16 : 8) - zeros, protocol);
  store(to, (head + kZeros) >> 8 * zeros);
  to += 8 - zeros;
  if (is_long) to = copy_bytes(to, bytes_of(spread_digits(number % kEightDigits) + kZeros));
  return copy_bytes(to, "\r\n");
}

}  // namespace

void reply_double(resp::Writer& reply, double value) {
  reply.buffer().commit(write_score(reply.buffer().reserve(kRoom), value, reply.protocol()));
}

void MemberReplier::operator()(std::string_view name, double score) const {
  if (name.size() > kShortName) [[unlikely]] {
    if (shape_ == Shape::kNestedPairs) reply_.array(2);
    reply_.bulk(name);
    if (shape_ != Shape::kNames) reply_double(reply_, score);
    return;
  }
  char* to = reply_.buffer().reserve(kShortName + kRoom);
  if (shape_ == Shape::kNestedPairs) to = copy_bytes(to, "*2\r\n");
  to = copy_bytes(copy_bytes(write_bulk_header(to, name.size()), name), "\r\n");
  reply_.buffer().commit(shape_ == Shape::kNames ? to : write_score(to, score, reply_.protocol()));
}

}  // namespace pith
