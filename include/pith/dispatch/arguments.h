#pragma once

// Reading arguments. Each function throws the CommandError that Redis gives for a bad one.

#include <cstdint>
#include <string_view>

#include "pith/base/numbers.h"
#include "pith/base/text.h"
#include "pith/dispatch/command.h"
#include "pith/dispatch/errors.h"

namespace pith {

inline int64_t to_integer(std::string_view text, std::string_view problem = kNotAnInteger) {
  const auto value = parse_integer(text);
  if (!value) fail(problem);
  return *value;
}

/// An integer from `least` to `most`. Any other text fails with `problem`, if that is given.
int64_t to_integer_in(std::string_view text, int64_t least, int64_t most,
                      std::string_view problem = {});

/// An integer that is not negative.
size_t to_count(std::string_view text,
                std::string_view problem = "value is out of range, must be positive");

/// An integer that fits 32 bits.
int32_t to_int32(std::string_view text, std::string_view problem = {});

long double to_long_double(std::string_view text, std::string_view problem = kNotAFloat);

/// `[LIMIT n]`, where zero and no limit both give the largest size.
size_t to_limit(Arguments words);

/// The time at which a timeout of `text` milliseconds ends.
UnixMillis to_deadline_in_millis(std::string_view text, UnixMillis now);

/// True for `yes`, false for `no`, and a syntax error for any other word.
bool to_choice(std::string_view text, std::string_view yes, std::string_view no);

/// Walks through a command's options.
class Options {
 public:
  explicit Options(Arguments rest) : rest_(rest) {}

  bool done() const { return rest_.empty(); }
  size_t left() const { return rest_.size(); }
  Arguments rest() const { return rest_; }

  /// Takes the next word if it is `keyword`, in any letter case, and `values` more follow.
  bool take(std::string_view keyword, size_t values = 0) {
    if (rest_.size() <= values || !is_word(rest_.front(), keyword)) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  /// Takes the next word. It is a syntax error if there is none.
  std::string_view next() {
    if (done()) fail_syntax();
    const std::string_view word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  /// It is a syntax error if words are left.
  void expect_done() const {
    if (!done()) fail_syntax();
  }

 private:
  Arguments rest_;
};

}  // namespace pith
