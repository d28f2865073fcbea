#include "pith/commands/field_options.h"

#include <limits>

#include "pith/types/field.h"

namespace pith {

Arguments to_field_list(const Call& call) {
  if (!is_word(call[2], "fields")) {
    fail("Mandatory argument FIELDS is missing or not at the right position");
  }
  const int64_t count =
      to_integer_in(call[3], 1, kMaxInt64, "Number of fields must be a positive integer");
  if (count != std::ssize(call.from(4))) {
    fail("The `numfields` parameter must match the number of arguments");
  }
  return call.from(4);
}

Arguments take_fields(Options& options, size_t step, std::string_view problem) {
  const int64_t count =
      to_integer_in(options.next(), 1, std::numeric_limits<int32_t>::max(), problem);
  const size_t words = static_cast<size_t>(count) * step;
  const Arguments rest = options.rest();
  if (words > rest.size()) fail("wrong number of arguments");
  options = Options(rest.subspan(words));
  return rest.first(words);
}

UnixMillis to_field_deadline(const Call& call, ExpiryOption::Kind kind, std::string_view time) {
  const int64_t amount = to_integer(time);
  if (amount < 0) fail("invalid expire time, must be >= 0");
  const UnixMillis deadline = ExpiryOption(kind, time).deadline_for(call, amount);
  if (deadline > kMaxFieldDeadline) fail("invalid expire time in '{}' command", call.command.name);
  return deadline;
}

void fail_unknown_argument(std::string_view word) { fail("unknown argument: {}", excerpt(word)); }

void fail_missing_fields() { fail("missing FIELDS argument"); }

void fail_repeated_fields() { fail("FIELDS keyword specified multiple times"); }

}  // namespace pith
