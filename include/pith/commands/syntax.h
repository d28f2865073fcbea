#pragma once

// The notation of Command::syntax:
//
//   name, name:int   a value; the types are int, float, time, pattern and key, and else a string
//   key              a value of type key
//   WORD             a keyword; a value or group that follows it at the start of a group is its own
//   [a b]            optional
//   <a b>            required
//   a | b            inside either bracket, one of them
//   a...             one or more
//
// For example: "key [EX seconds:int | PERSIST] <field value>...".

#include <string>
#include <string_view>
#include <vector>

namespace pith {

/// An argument as COMMAND DOCS describes it.
struct ArgumentDoc {
  std::string name;
  std::string_view type;
  std::string_view token;
  bool optional = false;
  bool multiple = false;
  bool repeats_token = false;
  std::vector<ArgumentDoc> arguments;
};

/// The result has views into `syntax`.
std::vector<ArgumentDoc> parse_syntax(std::string_view syntax);

/// A command's name and syntax for people to read, without the types.
std::string usage(std::string_view name, std::string_view syntax);

}  // namespace pith
