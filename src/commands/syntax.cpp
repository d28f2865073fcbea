#include "pith/commands/syntax.h"

#include <algorithm>
#include <utility>

#include "pith/base/text.h"

namespace pith {
namespace {

constexpr std::string_view kWordEnds = " []<>|.";

std::string_view type_name(std::string_view name, std::string_view short_type) {
  if (short_type == "int") return "integer";
  if (short_type == "float") return "double";
  if (short_type == "time") return "unix-time";
  if (short_type.empty()) return name == "key" ? "key" : "string";
  return short_type;
}

ArgumentDoc group_of(std::string_view type, std::vector<ArgumentDoc> arguments) {
  if (arguments.size() == 1) return std::move(arguments.front());
  ArgumentDoc group;
  group.type = type;
  for (const ArgumentDoc& argument : arguments) {
    group.name += (group.name.empty() ? "" : "-") + argument.name;
  }
  group.arguments = std::move(arguments);
  return group;
}

// A keyword and what follows it become one argument.
ArgumentDoc alternative_of(std::vector<ArgumentDoc> sequence) {
  if (sequence.size() < 2 || sequence.front().type != "pure-token" || sequence.front().optional) {
    return group_of("block", std::move(sequence));
  }
  const std::string_view token = sequence.front().token;
  sequence.erase(sequence.begin());
  ArgumentDoc value = group_of("block", std::move(sequence));
  if (!value.token.empty()) value = {value.name, "block", {}, false, false, false, {value}};
  value.token = token;
  return value;
}

class SyntaxParser {
 public:
  explicit SyntaxParser(std::string_view syntax) : rest_(syntax) {}

  std::vector<ArgumentDoc> sequence() {
    std::vector<ArgumentDoc> arguments;
    for (take(" "); !rest_.empty() && rest_.find_first_of("]>|") != 0; take(" ")) {
      ArgumentDoc& argument = arguments.emplace_back(single());
      if (!take("...")) continue;
      argument.multiple = true;
      argument.repeats_token = !argument.token.empty() && argument.type != "pure-token";
    }
    return arguments;
  }

 private:
  bool take(std::string_view text) {
    const bool is_next = rest_.starts_with(text);
    if (is_next) rest_.remove_prefix(text.size());
    return is_next;
  }

  ArgumentDoc single() {
    const bool optional = take("[");
    if (!optional && !take("<")) return word();
    std::vector<ArgumentDoc> alternatives;
    do {
      alternatives.push_back(alternative_of(sequence()));
    } while (take("|"));
    take(optional ? "]" : ">");
    ArgumentDoc group = group_of("oneof", std::move(alternatives));
    group.optional |= optional;
    return group;
  }

  ArgumentDoc word() {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(kWordEnds, 1));
    rest_.remove_prefix(text.size());
    ArgumentDoc argument;
    if (text.front() < 'a' || text.front() > 'z') {
      argument.name = to_lower(text);
      argument.type = "pure-token";
      argument.token = text;
      return argument;
    }
    const size_t colon = std::min(text.find(':'), text.size());
    argument.name = text.substr(0, colon);
    argument.type = type_name(argument.name, text.substr(std::min(colon + 1, text.size())));
    return argument;
  }

  std::string_view rest_;
};

}  // namespace

std::vector<ArgumentDoc> parse_syntax(std::string_view syntax) {
  return SyntaxParser(syntax).sequence();
}

std::string usage(std::string_view name, std::string_view syntax) {
  std::string text(name);
  if (!syntax.empty()) text += ' ';
  while (!syntax.empty()) {
    const std::string_view before_type = syntax.substr(0, syntax.find(':'));
    text += before_type;
    syntax.remove_prefix(
        std::min(syntax.find_first_of(kWordEnds, before_type.size()), syntax.size()));
  }
  return text;
}

}  // namespace pith
