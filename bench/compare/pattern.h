#pragma once

// A pattern is one or more requests, separated by semicolons, with fields that are filled in anew
// for each use:
//
//   {i}        the number of this use       {i/N} and {i%N} likewise
//   {N}        a random number below N      {=} repeats the first in this use
//   {word:i}   a word for that number       {word:N} a random one of N words
//   {id:i}     a scattered 64-bit id        {id:N} a random one of N ids
//   {letters:N}, {bytes:N}                  that many random letters or bytes
//   {float:A:B}                             a random number from A to B
//
// `N*word` stands for that word N times, and `N*a,b` for the words a and b N times.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pith/base/random.h"

namespace pith::bench {

class Pattern {
 public:
  explicit Pattern(std::string_view text);

  size_t request_count() const { return requests_.size(); }

  /// Adds the encoded requests of one use.
  void render(uint64_t use, Random& random, std::string& out) const;

 private:
  struct Part {
    enum class Kind : uint8_t { kText, kNumber, kRepeat, kWord, kId, kLetters, kBytes, kFloat };

    Kind kind = Kind::kText;
    std::string text;
    bool counts = false;  // It goes by the use, not by chance.
    uint64_t divisor = 1;
    uint64_t limit = ~uint64_t{0};
    double least = 0;
    double most = 0;
  };
  using Word = std::vector<Part>;

  static Part parse_field(std::string_view field);
  static Word parse_word(std::string_view word);
  static void render(const Part& part, uint64_t use, Random& random, std::optional<uint64_t>& first,
                     std::string& out);

  std::vector<std::vector<Word>> requests_;
};

}  // namespace pith::bench
