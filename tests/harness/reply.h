#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pith::testing {

using Words = std::vector<std::string>;

/// A request as clients send it.
std::string encode(const Words& words);

/// The words of a line such as `SET key "two words"`.
Words words_of(std::string_view line);

/// A request for people to read, shortened if it is long.
std::string show(const Words& words);

/// A reply in either protocol.
struct Reply {
  /// Takes the first reply off `input`, if all of it is there.
  static std::optional<Reply> take(std::string_view& input);

  bool is_error() const { return type == '-'; }
  bool is_aggregate() const {
    return std::string_view("*~%>").find(type) != std::string_view::npos;
  }
  int64_t integer() const { return std::stoll(text); }

  /// The texts of the elements.
  Words texts() const;

  /// The value that follows `name` in a map. Throws if there is none.
  const Reply& field(std::string_view name) const;

  /// The bytes that it came as.
  std::string bytes() const;

  /// A short form for tests: OK, -ERR text, 12, "text", nil, [1, "a"].
  std::string show() const;

  bool operator==(const Reply&) const = default;

  char type = '_';
  bool is_null = false;
  std::string text;
  std::vector<Reply> elements;
};

/// The size of the first reply in `input`, or zero if not all of it is there.
size_t reply_size(std::string_view input);

/// The value of a field in the text of INFO. Throws if there is none.
std::string info_field(std::string_view info, std::string_view name);

}  // namespace pith::testing
