#pragma once

#include <cstdint>
#include <string_view>

#include "pith/base/bytes.h"
#include "pith/base/numbers.h"

namespace pith {

/// A string as collections hold it: an integer if it is the canonical spelling of one, else a word.
class Element {
 public:
  static Element of(int64_t value) { return {nullptr, static_cast<uint64_t>(value)}; }

  /// `text` must not be the spelling of an integer.
  static Element of_word(std::string_view text) {
    return {text.empty() ? "" : text.data(), text.size()};
  }

  static Element parse(std::string_view text) {
    const auto value = parse_integer(text);
    return value ? of(*value) : of_word(text);
  }

  bool is_integer() const { return word_ == nullptr; }
  int64_t integer() const { return static_cast<int64_t>(number_); }
  std::string_view word() const { return {word_, number_}; }

  /// The string itself, whichever way it is held.
  std::string_view text(Digits& digits) const {
    return is_integer() ? digits.of(integer()) : word();
  }

  size_t text_size() const {
    Digits digits;
    return text(digits).size();
  }

  bool operator==(const Element& other) const {
    return number_ == other.number_ && is_integer() == other.is_integer() &&
           (is_integer() || same_bytes(word_, other.word_, number_));
  }

 private:
  Element(const char* word, uint64_t number) : word_(word), number_(number) {}

  const char* word_;
  uint64_t number_;  // The integer, or the size of the word.
};

}  // namespace pith
