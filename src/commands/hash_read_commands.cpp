// Reading the fields of a Hash.

#include "pith/commands/hash_commands.h"
#include "pith/commands/random_pairs.h"
#include "pith/commands/scan_options.h"

namespace pith {
namespace {

constexpr Command of_field(std::string_view name, void (*run)(Call&), unsigned key_flags,
                           std::string_view summary, std::string_view since = "2.0.0") {
  return {.name = name,
          .run = run,
          .arity = 3,
          .flags = kReadOnly | kFast,
          .keys = {key_at(1, key_flags)},
          .syntax = "key field",
          .summary = summary,
          .since = since,
          .look_ahead = look_at_field};
}

[[gnu::always_inline]] inline std::optional<Field> named_field(const Call& call) {
  return read_hash(call, {call.from(2)}).find(call[2]);
}

[[gnu::flatten]] void hget(Call& call) { reply_value(call.reply, named_field(call)); }
constexpr Command kHget =
    of_field("hget", hget, kRO | kAccess, "Returns the value of a field of a Hash.");

void hexists(Call& call) { call.reply.boolean(named_field(call).has_value()); }
constexpr Command kHexists = of_field("hexists", hexists, kRO, "Says whether a Hash has a field.");

void hstrlen(Call& call) {
  const auto field = named_field(call);
  call.reply.count(field ? field->value.text_size() : 0);
}
constexpr Command kHstrlen =
    of_field("hstrlen", hstrlen, kRO, "Returns the length of a field's value.", "3.2.0");

void hmget(Call& call) {
  const Arguments fields = call.from(2);
  const Hash hash = read_hash(call, {fields});
  call.reply.array(fields.size());
  hash.for_each_of(fields, 1, [&](size_t i) { reply_value(call.reply, hash.find(fields[i])); });
}
constexpr Command kHmget = {.name = "hmget",
                            .run = hmget,
                            .arity = -3,
                            .flags = kReadOnly | kFast,
                            .keys = {key_at(1, kRO | kAccess)},
                            .syntax = "key field...",
                            .summary = "Returns the values of several fields of a Hash.",
                            .since = "2.0.0",
                            .complexity = "O(fields given)",
                            .look_ahead = look_at_field};

void hlen(Call& call) { call.reply.count(read_hash(call).size()); }
constexpr Command kHlen = {.name = "hlen",
                           .run = hlen,
                           .arity = 2,
                           .flags = kReadOnly | kFast,
                           .keys = {key_at(1, kRO)},
                           .syntax = "key",
                           .summary = "Returns the number of fields in a Hash.",
                           .since = "2.0.0"};

template <bool kNames, bool kValues>
[[gnu::flatten]] void reply_all(Call& call) {
  const Hash hash = read_hash(call);
  resp::Writer& reply = call.reply;
  (kNames && kValues) ? reply.map(hash.size()) : reply.array(hash.size());
  hash.for_each([&reply](Element name, const Field& field) __attribute__((flatten)) {
    if (kNames) reply_element(reply, name);
    if (kValues) reply_element(reply, field.value);
  });
  // Only a small Hash is as brief as the command is declared to be.
  if (hash.is_large()) call.engine.update_time();
}

constexpr Command of_all(std::string_view name, void (*run)(Call&), std::string_view summary) {
  return {.name = name,
          .run = run,
          .arity = 2,
          .flags = kReadOnly | kBrief,
          .keys = {key_at(1, kRO | kAccess)},
          .syntax = "key",
          .summary = summary,
          .since = "2.0.0",
          .complexity = "O(size)",
          .tips = "nondeterministic_output_order"};
}
constexpr Command kHgetall =
    of_all("hgetall", reply_all<true, true>, "Returns all fields of a Hash with their values.");
constexpr Command kHkeys =
    of_all("hkeys", reply_all<true, false>, "Returns the names of all fields of a Hash.");
constexpr Command kHvals =
    of_all("hvals", reply_all<false, true>, "Returns the values of all fields of a Hash.");

void hrandfield(Call& call) {
  const auto open = [&] {
    const Hash hash = read_hash(call);
    // NOLINTNEXTLINE(readability-container-size-empty): empty() counts expired fields too.
    return hash.size() > 0 ? std::optional(hash) : std::nullopt;
  };
  reply_random_pairs(call, "withvalues", open,
                     [&](const Field& field) { reply_element(call.reply, field.value); });
}
constexpr Command kHrandfield = {
    .name = "hrandfield",
    .run = hrandfield,
    .arity = -2,
    .flags = kReadOnly,
    .keys = {key_at(1, kRO | kAccess)},
    .syntax = "key [count:int [WITHVALUES]]",
    .summary = "Returns random fields of a Hash. A negative count allows repeats.",
    .since = "6.2.0",
    .complexity = "O(count)",
    .tips = "nondeterministic_output"};

void hscan(Call& call) {
  scan_collection<Hash>(
      call, ScanOptions::Extra::kNoValues,
      [](const Hash& hash, uint64_t cursor, const ScanOptions& options, GatheredArray& found) {
        return hash.scan(cursor, options.count, [&](Element name, const Field& field) {
          Digits digits;
          const std::string_view text = name.text(digits);
          if (!options.matches(text)) return;
          found.add(text);
          if (options.with_values) found.add(field.value);
        });
      });
}
constexpr Command kHscan = {
    .name = "hscan",
    .run = hscan,
    .arity = -3,
    .flags = kReadOnly,
    .keys = {key_at(1, kRO | kAccess)},
    .syntax = "key cursor:int [MATCH pattern:pattern] [COUNT count:int] [NOVALUES]",
    .summary = "Returns the fields of a Hash a few at a time.",
    .since = "2.8.0",
    .complexity = "O(count)",
    .tips = "nondeterministic_output"};

}  // namespace

void add_hash_read_commands(CommandTable& table) {
  table.add(kHashGroup, {kHget, kHexists, kHstrlen, kHmget, kHlen, kHgetall, kHkeys, kHvals,
                         kHrandfield, kHscan});
}

}  // namespace pith
