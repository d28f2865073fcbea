// Strings as numbers.

#include <cmath>

#include "pith/commands/all_commands.h"
#include "pith/commands/expiry_options.h"
#include "pith/commands/replies.h"

namespace pith {
namespace {

[[gnu::always_inline]] inline int64_t current_integer(const Handle& key) {
  if (!key) return 0;
  const auto value = key.as<String>().to_integer();
  if (!value) fail(kNotAnInteger);
  return *value;
}

long double current_float(const Handle& key) {
  if (!key) return 0;
  const auto value = key.as<String>().to_float();
  if (!value) fail(kNotAFloat);
  return *value;
}

[[gnu::always_inline]] inline void store_integer(EditHandle& key, int64_t value) {
  key.store(NewString(value).value(), key.deadline());
  key.changed(Event::kIncrBy);
}

// The effect is the text, since another machine may round differently.
void store_float(const Call& call, EditHandle& key, std::string_view text) {
  key.store(NewString::text(text, key.key().text.size()).value(), key.deadline());
  key.changed(Event::kIncrByFloat);
  call.restate({"SET", key.key().text, text, "KEEPTTL"});
}

void add_integer(Call& call, int64_t increment) {
  auto string = call.edit<String>(call.key());
  const auto sum = checked_add(current_integer(string), increment);
  if (!sum) fail("increment or decrement would overflow");
  store_integer(string, *sum);
  call.reply.integer(*sum);
}

constexpr Command counter(std::string_view name, void (*run)(Call&), int arity,
                          std::string_view syntax, std::string_view summary,
                          std::string_view since = "1.0.0") {
  return {.name = name,
          .run = run,
          .arity = arity,
          .flags = kWrite | kDenyOom | kFast,
          .keys = {key_at(1, kRW | kAccess | kUpdate)},
          .syntax = syntax,
          .summary = summary,
          .since = since};
}

void incr(Call& call) { add_integer(call, 1); }
constexpr Command kIncr = counter("incr", incr, 2, "key", "Adds one to an integer.");

void decr(Call& call) { add_integer(call, -1); }
constexpr Command kDecr = counter("decr", decr, 2, "key", "Subtracts one from an integer.");

void incrby(Call& call) { add_integer(call, to_integer(call[2])); }
constexpr Command kIncrby =
    counter("incrby", incrby, 3, "key increment:int", "Adds to an integer.");

void decrby(Call& call) {
  const int64_t decrement = to_integer(call[2]);
  if (decrement == kMinInt64) fail("decrement would overflow");
  add_integer(call, -decrement);
}
constexpr Command kDecrby =
    counter("decrby", decrby, 3, "key decrement:int", "Subtracts from an integer.");

void incrbyfloat(Call& call) {
  auto string = call.edit<String>(call.key());
  const long double current = current_float(string);
  const long double sum = current + to_long_double(call[2]);
  if (!std::isfinite(sum)) fail("increment would produce NaN or Infinity");
  const std::string text = format_long_double(sum);
  store_float(call, string, text);
  call.reply.bulk(text);
}
constexpr Command kIncrbyfloat = counter("incrbyfloat", incrbyfloat, 3, "key increment:float",
                                         "Adds to a number that may have decimals.", "2.6.0");

struct IncrexOptions {
  explicit IncrexOptions(Arguments words) {
    for (Options options(words); !options.done();) {
      if (!take(options)) fail_syntax();
    }
  }

  // No option may come twice.
  bool take(Options& options) {
    const bool has_increment = by_integer || by_float;
    if (!has_increment && options.take("byint", 1)) {
      by_integer = to_integer(options.next(), "Increment is not an integer or out of range");
    } else if (!has_increment && options.take("byfloat", 1)) {
      by_float = to_long_double(options.next(), "Increment is not a valid float");
      if (std::isinf(*by_float)) fail("BYFLOAT increment cannot be Infinity");
    } else if (!lower && options.take("lbound", 1)) {
      lower = options.next();
    } else if (!upper && options.take("ubound", 1)) {
      upper = options.next();
    } else if (!saturates && options.take("saturate")) {
      saturates = true;
    } else if (!only_first_deadline && options.take("enx")) {
      only_first_deadline = true;
    } else if (expiry.kind() != ExpiryOption::Kind::kNone ||
               !expiry.take(options, ExpiryOption::Kind::kPersist)) {
      return false;
    }
    return !only_first_deadline || expiry.kind() != ExpiryOption::Kind::kPersist;
  }

  std::optional<int64_t> by_integer;
  std::optional<long double> by_float;
  std::optional<std::string_view> lower;
  std::optional<std::string_view> upper;
  bool saturates = false;
  bool only_first_deadline = false;
  ExpiryOption expiry;
};

// The two kinds of number that INCREX counts in.
struct Integers {
  using Number = int64_t;
  using Wide = __int128_t;

  static Number bound(std::string_view text, std::string_view name) {
    return to_integer(text, fmt::format("{} is not an integer or out of range", name));
  }
  static Number current(const Handle& key) { return current_integer(key); }
  static Number applied(Wide change) {
    if (change < kMinInt64 || change > kMaxInt64) fail("applied increment would overflow");
    return static_cast<Number>(change);
  }
  static void reply(resp::Writer& reply, Number value) { reply.integer(value); }
  static void store(const Call& call, EditHandle& key, Number value) {
    store_integer(key, value);
    call.restate({"SET", key.key().text, Digits().of(value), "KEEPTTL"});
  }
};

struct Floats {
  using Number = long double;
  using Wide = long double;

  static Number bound(std::string_view text, std::string_view name) {
    return to_long_double(text, fmt::format("{} is not a valid float", name));
  }
  static Number current(const Handle& key) {
    const Number value = current_float(key);
    if (std::isinf(value)) fail("value cannot be Infinity");
    return value;
  }
  static Number applied(Wide change) {
    if (std::isinf(change)) fail("applied increment would be Infinity");
    return change;
  }
  static void reply(resp::Writer& reply, Number value) { reply.decimal(format_long_double(value)); }
  static void store(const Call& call, EditHandle& key, Number value) {
    store_float(call, key, format_long_double(value));
  }
};

template <class Kind>
void increment_within(Call& call, const IncrexOptions& options, typename Kind::Number increment) {
  using Wide = typename Kind::Wide;
  using Limits = std::numeric_limits<typename Kind::Number>;
  const Wide lower = options.lower ? Kind::bound(*options.lower, "LBOUND") : Limits::lowest();
  const Wide upper = options.upper ? Kind::bound(*options.upper, "UBOUND") : Limits::max();
  if (lower > upper) fail("LBOUND can't be greater than UBOUND");
  if (options.only_first_deadline && !options.expiry.is_timed()) {
    fail("ENX flag requires an expiration");
  }
  const UnixMillis deadline = options.expiry.deadline(call);

  auto string = call.edit<String>(call.key());
  const auto current = Kind::current(string);
  const Wide sum = Wide{current} + increment;
  const Wide bounded =
      std::clamp<Wide>(std::clamp(sum, lower, upper), Limits::lowest(), Limits::max());
  const bool applies = bounded == sum || options.saturates;
  const auto result = applies ? static_cast<typename Kind::Number>(bounded) : current;
  const auto applied = Kind::applied(Wide{result} - current);
  call.reply.array(2);
  Kind::reply(call.reply, result);
  Kind::reply(call.reply, applied);
  if (!applies) return;

  const bool keeps_deadline = options.expiry.kind() == ExpiryOption::Kind::kNone ||
                              (options.only_first_deadline && string.deadline() != kNoDeadline);
  if (keeps_deadline || !has_passed(call, deadline)) Kind::store(call, string, result);
  if (!keeps_deadline && string) change_deadline(call, string, deadline);
}

void increx(Call& call) {
  const IncrexOptions options(call.from(2));
  if (options.by_float) return increment_within<Floats>(call, options, *options.by_float);
  increment_within<Integers>(call, options, options.by_integer.value_or(1));
}
constexpr Command kIncrex = counter(
    "increx", increx, -2,
    "key [BYFLOAT float:float | BYINT integer:int] [SATURATE] [LBOUND lowerbound] "
    "[UBOUND upperbound] [EX seconds:int | PX milliseconds:int | EXAT unix-time-seconds:time | "
    "PXAT unix-time-milliseconds:time | PERSIST] [ENX]",
    "Adds to a number within bounds, and changes its deadline.", "8.8.0");

}  // namespace

void add_counter_commands(CommandTable& table) {
  table.add(kStringGroup, {kIncr, kDecr, kIncrby, kDecrby, kIncrbyfloat, kIncrex});
}

}  // namespace pith
