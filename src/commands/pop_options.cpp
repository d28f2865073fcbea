#include "pith/commands/pop_options.h"

#include <cmath>

namespace pith {

UnixMillis to_timeout(const Call& call, std::string_view text) {
  const long double millis =
      std::ceil(to_long_double(text, "timeout is not a float or out of range") * 1000);
  if (millis < 0) fail("timeout is negative");
  if (millis > static_cast<long double>(kMaxInt64 - call.now())) fail("timeout is out of range");
  return millis == 0 ? kNoDeadline : call.now() + static_cast<int64_t>(millis);
}

MultiPop::MultiPop(const Call& call, uint32_t index, std::string_view low, std::string_view high) {
  const int64_t key_count =
      to_integer_in(call[index], 1, kMaxInt64, "numkeys should be greater than 0");
  if (std::cmp_greater_equal(key_count, call.size() - index - 1)) fail_syntax();
  keys = {index + 1, static_cast<uint32_t>(key_count)};
  Options options(call.from(keys.first + keys.count));
  from_low_end = to_choice(options.next(), low, high);
  if (options.take("count", 1)) {
    count = static_cast<size_t>(
        to_integer_in(options.next(), 1, kMaxInt64, "count should be greater than 0"));
  }
  options.expect_done();
}

}  // namespace pith
