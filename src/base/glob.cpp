#include "pith/base/glob.h"

#include <algorithm>

namespace pith {
namespace {

// `at` is just after the '[' and moves past the ']', or to the end of a pattern that lacks one.
bool class_matches(std::string_view pattern, size_t& at, char c) {
  const bool negated = at < pattern.size() && pattern[at] == '^';
  if (negated) ++at;
  bool found = false;
  while (at < pattern.size()) {
    const char first = pattern[at++];
    const size_t left = pattern.size() - at;
    if (first == ']') break;
    if (first == '\\' && left >= 1) {
      found |= pattern[at++] == c;
    } else if (left >= 2 && pattern[at] == '-') {
      const char last = pattern[at + 1];
      found |= c >= std::min(first, last) && c <= std::max(first, last);
      at += 2;
    } else {
      found |= first == c;
    }
  }
  return found != negated;
}

// Matches the one-character element at `at`, and moves past it.
bool element_matches(std::string_view pattern, size_t& at, char c) {
  const char first = pattern[at++];
  if (first == '?') return true;
  if (first == '[') return class_matches(pattern, at, c);
  if (first == '\\' && at < pattern.size()) return pattern[at++] == c;
  return first == c;
}

}  // namespace

bool glob_match(std::string_view pattern, std::string_view text) {
  // As in Redis, "**" does not match the empty string.
  if (text.empty()) return pattern.empty() || pattern == "*";

  // Only the latest star ever needs to take more text, so one place to go back to is enough.
  size_t after_star = 0;
  size_t star_end = 0;
  size_t at = 0;
  for (size_t next = 0; next < text.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      after_star = ++at;
      star_end = next;
      if (at == pattern.size()) return true;
    } else if (at < pattern.size() && element_matches(pattern, at, text[next])) {
      ++next;
    } else if (after_star != 0) {
      at = after_star;
      next = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

}  // namespace pith
