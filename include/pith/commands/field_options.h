#pragma once

// The arguments of the Hash commands that list their fields after FIELDS.

#include <string_view>

#include "pith/commands/expiry_options.h"

namespace pith {

/// The fields of `key FIELDS count field...`.
Arguments to_field_list(const Call& call);

/// Takes `count` and that many fields of `step` words each, which follow FIELDS among other
/// options. A bad count fails with `problem`.
Arguments take_fields(Options& options, size_t step, std::string_view problem);

/// The deadline for a field from `time`, in the unit of `kind`.
UnixMillis to_field_deadline(const Call& call, ExpiryOption::Kind kind, std::string_view time);

/// The failures for a word that is no option, and for too few or too many FIELDS.
[[noreturn]] void fail_unknown_argument(std::string_view word);
[[noreturn]] void fail_missing_fields();
[[noreturn]] void fail_repeated_fields();

}  // namespace pith
