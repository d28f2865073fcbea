#include "pith/dispatch/errors.h"

namespace pith {

void fail(std::string_view message) { throw CommandError(fmt::format("ERR {}", message)); }

void fail_syntax() { fail("syntax error"); }

std::string arity_error(std::string_view command) {
  return fmt::format("ERR wrong number of arguments for '{}' command", command);
}

std::string_view excerpt(std::string_view text, size_t most) {
  text = text.substr(0, most);
  return text.substr(0, text.find('\0'));
}

}  // namespace pith
