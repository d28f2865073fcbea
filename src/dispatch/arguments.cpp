#include "pith/dispatch/arguments.h"

#include <limits>

namespace pith {

int64_t to_integer_in(std::string_view text, int64_t least, int64_t most,
                      std::string_view problem) {
  const int64_t value = to_integer(text, problem.empty() ? kNotAnInteger : problem);
  if (value >= least && value <= most) return value;
  if (!problem.empty()) fail(problem);
  fail("value is out of range, value must between {} and {}", least, most);
}

size_t to_count(std::string_view text, std::string_view problem) {
  return static_cast<size_t>(to_integer_in(text, 0, kMaxInt64, problem));
}

int32_t to_int32(std::string_view text, std::string_view problem) {
  using Limits = std::numeric_limits<int32_t>;
  return static_cast<int32_t>(to_integer_in(text, Limits::min(), Limits::max(), problem));
}

long double to_long_double(std::string_view text, std::string_view problem) {
  const auto value = parse_long_double(text);
  if (!value) fail(problem);
  return *value;
}

size_t to_limit(Arguments words) {
  size_t limit = 0;
  for (Options options(words); !options.done();) {
    if (!options.take("limit", 1)) fail_syntax();
    limit = to_count(options.next(), "LIMIT can't be negative");
  }
  return limit == 0 ? std::numeric_limits<size_t>::max() : limit;
}

UnixMillis to_deadline_in_millis(std::string_view text, UnixMillis now) {
  const int64_t timeout = to_integer(text, "timeout is not an integer or out of range");
  if (timeout < 0) fail("timeout is negative");
  const auto deadline = checked_add(now, timeout);
  if (!deadline) fail("timeout is out of range");
  return *deadline;
}

bool to_choice(std::string_view text, std::string_view yes, std::string_view no) {
  if (!is_word(text, yes) && !is_word(text, no)) fail_syntax();
  return is_word(text, yes);
}

}  // namespace pith
