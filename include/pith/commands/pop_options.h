#pragma once

// What the pops of Lists and of Sorted Sets share.

#include <string_view>

#include "pith/dispatch/call.h"

namespace pith {

/// When a timeout of `text` seconds, with decimals, ends. kNoDeadline for zero.
UnixMillis to_timeout(const Call& call, std::string_view text);

/// `numkeys key... <low | high> [COUNT count]`, starting at the argument `index`.
struct MultiPop {
  MultiPop(const Call& call, uint32_t index, std::string_view low, std::string_view high);

  KeyRange keys;
  bool from_low_end;
  size_t count = 1;
};

/// Calls `pop` with the first of the keys that exists, and returns whether there was one.
template <class T, class Pop>
bool pop_from_first(Call& call, KeyRange keys, Pop pop) {
  for (size_t index = keys.first; index < keys.first + keys.count; ++index) {
    if (auto value = call.edit<T>(call.key(index))) {
      pop(value);
      return true;
    }
  }
  return false;
}

/// The same, and blocks until `deadline` if there is none.
template <class T, class Pop>
void pop_or_wait(Call& call, KeyRange keys, UnixMillis deadline, Pop pop) {
  if (pop_from_first<T>(call, keys, pop)) return;
  call.wait_for({call.arguments.subspan(keys.first, keys.count), T::kType, deadline});
}

/// Declares `name key [count]`.
constexpr Command pop_command(std::string_view name, void (*run)(Call&), std::string_view summary,
                              std::string_view since, std::string_view complexity) {
  return {.name = name,
          .run = run,
          .arity = -2,
          .flags = kWrite | kFast,
          .keys = {key_at(1, kRW | kAccess | kDelete)},
          .syntax = "key [count:int]",
          .summary = summary,
          .since = since,
          .complexity = complexity};
}

/// Declares `name key... timeout`.
constexpr Command blocking_pop_command(std::string_view name, void (*run)(Call&), uint32_t flags,
                                       std::string_view summary, std::string_view since,
                                       std::string_view complexity) {
  return {.name = name,
          .run = run,
          .arity = -3,
          .flags = flags | kWrite | kBlocking,
          .keys = {key_range(1, -2, kRW | kAccess | kDelete)},
          .syntax = "key... timeout:float",
          .summary = summary,
          .since = since,
          .complexity = complexity};
}

}  // namespace pith
