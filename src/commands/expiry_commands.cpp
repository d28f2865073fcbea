// The deadlines of keys.

#include "pith/commands/all_commands.h"
#include "pith/commands/expiry_options.h"
#include "pith/commands/replies.h"

namespace pith {
namespace {

using Unit = ExpiryOption::Kind;

struct ExpireConditions {
  explicit ExpireConditions(Arguments words) {
    for (const std::string_view word : words) {
      bool* const flag = is_word(word, "nx")   ? &nx
                         : is_word(word, "xx") ? &xx
                         : is_word(word, "gt") ? &gt
                         : is_word(word, "lt") ? &lt
                                               : nullptr;
      if (flag == nullptr) fail("Unsupported option {}", excerpt(word));
      *flag = true;
    }
    if (nx && (xx || gt || lt)) {
      fail("NX and XX, GT or LT options at the same time are not compatible");
    }
    if (gt && lt) fail("GT and LT options at the same time are not compatible");
  }

  bool allow(UnixMillis current, UnixMillis wanted) const {
    if (current == kNoDeadline) return !xx && !gt;
    return !nx && (!gt || wanted > current) && (!lt || wanted < current);
  }

  bool nx = false;
  bool xx = false;
  bool gt = false;
  bool lt = false;
};

template <Unit kUnit>
void expire(Call& call) {
  const ExpireConditions conditions(call.from(3));
  const UnixMillis deadline = ExpiryOption(kUnit, {}).deadline_for(call, to_integer(call[2]));
  EditHandle key = call.edit(call.key());
  const bool changes = key && conditions.allow(key.deadline(), deadline);
  if (changes) change_deadline(call, key, deadline);
  call.reply.boolean(changes);
}

constexpr Command setting(std::string_view name, void (*run)(Call&), std::string_view syntax,
                          std::string_view summary, std::string_view since) {
  return {.name = name,
          .run = run,
          .arity = -3,
          .flags = kWrite | kFast,
          .keys = {key_at(1, kRW | kUpdate)},
          .syntax = syntax,
          .summary = summary,
          .since = since};
}
constexpr Command kExpire =
    setting("expire", expire<Unit::kEx>, "key seconds:int [NX | XX | GT | LT]",
            "Makes a key last some seconds.", "1.0.0");
constexpr Command kPexpire =
    setting("pexpire", expire<Unit::kPx>, "key milliseconds:int [NX | XX | GT | LT]",
            "Makes a key last some milliseconds.", "2.6.0");
constexpr Command kExpireat =
    setting("expireat", expire<Unit::kExAt>, "key unix-time-seconds:time [NX | XX | GT | LT]",
            "Sets a key's deadline, in Unix seconds.", "1.2.0");
constexpr Command kPexpireat =
    setting("pexpireat", expire<Unit::kPxAt>, "key unix-time-milliseconds:time [NX | XX | GT | LT]",
            "Sets a key's deadline, in Unix milliseconds.", "2.6.0");

template <Unit kUnit>
void report(Call& call) {
  const Handle key = call.inspect(call.key());
  if (key.deadline() == kNoDeadline) return call.reply.integer(key ? -1 : -2);
  const bool is_relative = kUnit == Unit::kEx || kUnit == Unit::kPx;
  const auto millis = static_cast<uint64_t>(key.deadline() - (is_relative ? call.now() : 0));
  call.reply.count(kUnit == Unit::kEx || kUnit == Unit::kExAt ? (millis + 500) / 1000 : millis);
}

constexpr Command reporting(std::string_view name, void (*run)(Call&), std::string_view summary,
                            std::string_view since, std::string_view tips = {}) {
  return {.name = name,
          .run = run,
          .arity = 2,
          .flags = kReadOnly | kFast,
          .keys = {key_at(1, kRO | kAccess)},
          .syntax = "key",
          .summary = summary,
          .since = since,
          .tips = tips};
}
constexpr Command kTtl =
    reporting("ttl", report<Unit::kEx>, "Returns the seconds that a key has left.", "1.0.0",
              "nondeterministic_output");
constexpr Command kPttl =
    reporting("pttl", report<Unit::kPx>, "Returns the milliseconds that a key has left.", "2.6.0",
              "nondeterministic_output");
constexpr Command kExpiretime = reporting("expiretime", report<Unit::kExAt>,
                                          "Returns a key's deadline, in Unix seconds.", "7.0.0");
constexpr Command kPexpiretime = reporting(
    "pexpiretime", report<Unit::kPxAt>, "Returns a key's deadline, in Unix milliseconds.", "7.0.0");

void persist(Call& call) {
  EditHandle key = call.edit(call.key());
  const bool changes = key.deadline() != kNoDeadline;
  if (changes) change_deadline(call, key, kNoDeadline);
  call.reply.boolean(changes);
}
constexpr Command kPersist = {.name = "persist",
                              .run = persist,
                              .arity = 2,
                              .flags = kWrite | kFast,
                              .keys = {key_at(1, kRW | kUpdate)},
                              .syntax = "key",
                              .summary = "Removes a key's deadline.",
                              .since = "2.2.0"};

}  // namespace

void add_expiry_commands(CommandTable& table) {
  table.add(kGenericGroup, {kExpire, kPexpire, kExpireat, kPexpireat, kTtl, kPttl, kExpiretime,
                            kPexpiretime, kPersist});
}

}  // namespace pith
