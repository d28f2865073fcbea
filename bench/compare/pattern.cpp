#include "compare/pattern.h"

#include <fmt/compile.h>

#include <map>
#include <sstream>

#include "harness/reply.h"

namespace pith::bench {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

// Five to twelve letters. Different numbers below 26^5 give different words.
void add_word(uint64_t number, std::string& out) {
  constexpr uint64_t kFiveLetters = uint64_t{26} * 26 * 26 * 26 * 26;
  uint64_t distinct = number * 7'368'787 % kFiveLetters;
  for (int i = 0; i < 5; ++i, distinct /= 26) out += static_cast<char>('a' + distinct % 26);
  Random more(number);
  for (uint64_t left = more.below(8); left > 0; --left)
    out += static_cast<char>('a' + more.below(26));
}

}  // namespace

Pattern::Part Pattern::parse_field(std::string_view field) {
  using enum Part::Kind;
  static const std::map<std::string, Part::Kind> kKinds = {
      {"word", kWord}, {"id", kId}, {"letters", kLetters}, {"bytes", kBytes}, {"float", kFloat}};
  const std::vector<std::string> parts = split(field, ':');
  Part part;
  part.kind = field == "=" ? kRepeat : parts.size() == 1 ? kNumber : kKinds.at(parts[0]);
  const std::string& number = parts.back();
  part.counts = number.starts_with('i');
  if (part.kind == kFloat) {
    part.least = std::stod(parts.at(1));
    part.most = std::stod(parts.at(2));
  } else if (part.counts && number.size() > 1) {
    (number[1] == '/' ? part.divisor : part.limit) = std::stoull(number.substr(2));
  } else if (!part.counts && part.kind != kRepeat) {
    part.limit = std::stoull(number);
  }
  return part;
}

Pattern::Word Pattern::parse_word(std::string_view word) {
  Word parts;
  while (!word.empty()) {
    const bool is_field = word.front() == '{';
    const size_t end = is_field ? word.find('}') + 1 : std::min(word.find('{'), word.size());
    parts.push_back(is_field ? parse_field(word.substr(1, end - 2))
                             : Part{.text = std::string(word.substr(0, end))});
    word.remove_prefix(end);
  }
  return parts;
}

Pattern::Pattern(std::string_view text) {
  for (const std::string& line : split(text, ';')) {
    std::vector<Word>& request = requests_.emplace_back();
    for (const std::string& word : testing::words_of(line)) {
      const size_t star = word.find_first_not_of("0123456789");
      if (star == 0 || star == std::string::npos || word[star] != '*') {
        request.push_back(parse_word(word));
        continue;
      }
      for (uint64_t left = std::stoull(word); left > 0; --left) {
        for (const std::string& repeated : split(word.substr(star + 1), ',')) {
          request.push_back(parse_word(repeated));
        }
      }
    }
  }
}

void Pattern::render(const Part& part, uint64_t use, Random& random, std::optional<uint64_t>& first,
                     std::string& out) {
  const auto number = [&] {
    const uint64_t value = part.counts ? use / part.divisor % part.limit : random.below(part.limit);
    if (!first) first = value;
    return value;
  };
  const auto print = [&](auto value) {
    fmt::format_to(std::back_inserter(out), FMT_COMPILE("{}"), value);
  };
  switch (part.kind) {
    case Part::Kind::kText: out += part.text; break;
    case Part::Kind::kNumber: print(number()); break;
    case Part::Kind::kRepeat: print(first.value()); break;
    case Part::Kind::kWord: add_word(number(), out); break;
    case Part::Kind::kId: print(Random(number()).next() >> 1); break;
    case Part::Kind::kLetters:
      for (uint64_t i = 0; i < part.limit; ++i) out += static_cast<char>('a' + random.below(26));
      break;
    case Part::Kind::kBytes:
      for (uint64_t i = 0; i < part.limit; ++i) out += static_cast<char>(random.next());
      break;
    case Part::Kind::kFloat:
      fmt::format_to(
          std::back_inserter(out), "{:.6f}",
          part.least + (part.most - part.least) * static_cast<double>(random.next()) / 0x1p64);
      break;
  }
}

void Pattern::render(uint64_t use, Random& random, std::string& out) const {
  std::optional<uint64_t> first;
  std::string text;
  for (const std::vector<Word>& request : requests_) {
    fmt::format_to(std::back_inserter(out), FMT_COMPILE("*{}\r\n"), request.size());
    for (const Word& word : request) {
      text.clear();
      for (const Part& part : word) render(part, use, random, first, text);
      fmt::format_to(std::back_inserter(out), FMT_COMPILE("${}\r\n{}\r\n"), text.size(), text);
    }
  }
}

}  // namespace pith::bench
