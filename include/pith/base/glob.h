#pragma once

#include <string_view>

namespace pith {

/// Matches Redis's glob patterns: `*`, `?`, `[abc]`, `[^a-z]`, and a backslash to escape. Takes no
/// memory, and at most `pattern.size() * text.size()` steps.
bool glob_match(std::string_view pattern, std::string_view text);

}  // namespace pith
