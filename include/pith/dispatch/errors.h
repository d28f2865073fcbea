#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>

namespace pith {

/// Ends a command with an error reply. The message starts with its code, such as "ERR". A handler
/// may throw it only before its first change and its first byte of reply.
class CommandError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::string_view kNotAnInteger = "value is not an integer or out of range";
inline constexpr std::string_view kNotAFloat = "value is not a valid float";

/// Throws the error "ERR `message`".
[[noreturn]] void fail(std::string_view message);

template <class First, class... Rest>
[[noreturn]] void fail(fmt::format_string<const First&, const Rest&...> format, const First& first,
                       const Rest&... rest) {
  fail(fmt::format(format, first, rest...));
}

[[noreturn]] void fail_syntax();

/// The error for a command that got the wrong number of arguments.
std::string arity_error(std::string_view command);

/// As much of a client's text as an error may repeat.
std::string_view excerpt(std::string_view text, size_t most = 128);

}  // namespace pith
