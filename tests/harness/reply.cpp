#include "harness/reply.h"

#include <fmt/format.h>

#include <charconv>
#include <span>
#include <stdexcept>

#include "pith/base/text.h"

namespace pith::testing {
namespace {

bool has_body(char type) { return type == '$' || type == '='; }
bool has_elements(char type) { return type == '*' || type == '~' || type == '%' || type == '>'; }

int64_t number_at(std::string_view text) {
  int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// `input` holds a whole reply.
Reply take_whole(std::string_view& input) {
  Reply reply;
  reply.type = input[0];
  const std::string_view line = input.substr(1, input.find("\r\n") - 1);
  input.remove_prefix(line.size() + 3);
  const int64_t count = number_at(line);
  reply.is_null =
      reply.type == '_' || ((has_body(reply.type) || reply.is_aggregate()) && count < 0);
  if (reply.is_null) return reply;
  if (has_body(reply.type)) {
    reply.text = input.substr(0, static_cast<size_t>(count));
    input.remove_prefix(reply.text.size() + 2);
  } else if (reply.is_aggregate()) {
    for (int64_t left = count * (reply.type == '%' ? 2 : 1); left > 0; --left) {
      reply.elements.push_back(take_whole(input));
    }
  } else {
    reply.text = line;
  }
  return reply;
}

}  // namespace

std::string encode(const Words& words) {
  std::string bytes = fmt::format("*{}\r\n", words.size());
  for (const std::string& word : words) {
    fmt::format_to(std::back_inserter(bytes), "${}\r\n", word.size());
    bytes.append(word).append("\r\n");
  }
  return bytes;
}

Words words_of(std::string_view line) {
  auto words = split_words(line);
  if (!words) throw std::invalid_argument(fmt::format("unbalanced quotes in {}", line));
  return std::move(*words);
}

std::string show(const Words& words) {
  constexpr size_t kMostWords = 24;
  constexpr size_t kMostBytes = 70;
  std::string line;
  for (const std::string& word : std::span(words).first(std::min(words.size(), kMostWords))) {
    const std::string quoted = quote(word.substr(0, kMostBytes));
    const bool is_plain =
        quoted.size() == word.size() + 2 && !word.empty() && word.find(' ') == std::string::npos;
    line += (is_plain ? word : quoted) +
            (word.size() > kMostBytes ? fmt::format("({}) ", word.size()) : " ");
  }
  return words.size() > kMostWords ? fmt::format("{}... ({} words)", line, words.size()) : line;
}

size_t reply_size(std::string_view input) {
  size_t at = 0;
  for (int64_t missing = 1; missing > 0; --missing) {
    const size_t start = at;
    int64_t number = 0;
    for (++at; at < input.size() && input[at] != '\r'; ++at) {
      number = static_cast<int64_t>(static_cast<uint64_t>(number) * 10 + (input[at] & 15));
    }
    at += 2;
    if (at > input.size()) return 0;
    const char type = input[start];
    if (input[start + 1] == '-') continue;
    if (has_body(type)) at += static_cast<size_t>(number) + 2;
    if (has_elements(type)) missing += number * (type == '%' ? 2 : 1);
  }
  return at <= input.size() ? at : 0;
}

std::optional<Reply> Reply::take(std::string_view& input) {
  if (reply_size(input) == 0) return std::nullopt;
  return take_whole(input);
}

Words Reply::texts() const {
  Words all;
  for (const Reply& element : elements) all.push_back(element.text);
  return all;
}

const Reply& Reply::field(std::string_view name) const {
  for (size_t i = 0; i + 1 < elements.size(); i += 2) {
    if (elements[i].text == name) return elements[i + 1];
  }
  throw std::out_of_range(fmt::format("no field {} in {}", name, show()));
}

std::string Reply::bytes() const {
  if (is_null) return type == '_' ? "_\r\n" : fmt::format("{}-1\r\n", type);
  if (has_body(type)) return fmt::format("{}{}\r\n{}\r\n", type, text.size(), text);
  if (!is_aggregate()) return fmt::format("{}{}\r\n", type, text);
  std::string all = fmt::format("{}{}\r\n", type, elements.size() / (type == '%' ? 2 : 1));
  for (const Reply& element : elements) all += element.bytes();
  return all;
}

std::string Reply::show() const {
  if (is_null) return "nil";
  if (has_body(type)) return quote(text);
  if (!is_aggregate()) return is_error() ? "-" + text : text;
  Words shown;
  for (const Reply& element : elements) shown.push_back(element.show());
  return fmt::format("[{}]", fmt::join(shown, ", "));
}

std::string info_field(std::string_view info, std::string_view name) {
  const std::string start = fmt::format("\n{}:", name);
  const size_t found = info.find(start);
  if (found == std::string_view::npos) throw std::out_of_range(fmt::format("INFO has no {}", name));
  info.remove_prefix(found + start.size());
  return std::string(info.substr(0, info.find('\r')));
}

}  // namespace pith::testing
