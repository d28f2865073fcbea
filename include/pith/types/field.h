#pragma once

#include <string_view>

#include "pith/base/function_ref.h"
#include "pith/containers/element.h"
#include "pith/types/record.h"

namespace pith {

/// The latest deadline that a field can have, in the year 4199. It is Redis's limit too.
inline constexpr UnixMillis kMaxFieldDeadline = (int64_t{1} << 46) - 1;

/// In place of a deadline: a field keeps the one that it has.
inline constexpr UnixMillis kKeepDeadline = -2;

/// What a Hash holds under one name.
struct Field {
  /// Like a key, a field lives through the millisecond of its deadline.
  bool is_expired(UnixMillis now) const { return deadline != kNoDeadline && deadline < now; }

  Element value;
  UnixMillis deadline = kNoDeadline;
};

/// These take a field's name, or its name and what it holds. Each is valid only during its call.
using FieldSink = FunctionRef<void(std::string_view)>;
using PairSink = FunctionRef<void(Element, const Field&)>;

}  // namespace pith
