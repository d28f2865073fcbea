#pragma once

#include <algorithm>
#include <string_view>

#include "pith/dispatch/errors.h"

namespace pith {

/// Fails unless `text` can stand as one word in CLIENT LIST. `subject` starts the error.
inline void check_client_label(std::string_view text, std::string_view subject = "Client names") {
  if (!std::all_of(text.begin(), text.end(), [](char c) { return c >= '!' && c <= '~'; })) {
    fail("{} cannot contain spaces, newlines or special characters.", subject);
  }
}

}  // namespace pith
