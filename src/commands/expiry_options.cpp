#include "pith/commands/expiry_options.h"

#include "pith/commands/replies.h"

namespace pith {
namespace {

[[noreturn]] void fail_expire_time(const Call& call) {
  fail("invalid expire time in '{}' command", call.command.name);
}

}  // namespace

bool ExpiryOption::take(Options& options, Kind untimed) {
  const auto take_kind = [&](Kind kind, std::string_view keyword, size_t values) {
    if ((kind_ != Kind::kNone && kind_ != kind) || !options.take(keyword, values)) return false;
    kind_ = kind;
    if (values > 0) time_ = options.next();
    return true;
  };
  return take_kind(Kind::kEx, "ex", 1) || take_kind(Kind::kPx, "px", 1) ||
         take_kind(Kind::kExAt, "exat", 1) || take_kind(Kind::kPxAt, "pxat", 1) ||
         take_kind(untimed, untimed == Kind::kKeep ? "keepttl" : "persist", 0);
}

UnixMillis ExpiryOption::deadline_for(const Call& call, int64_t amount) const {
  const bool in_seconds = kind_ == Kind::kEx || kind_ == Kind::kExAt;
  const bool is_relative = kind_ == Kind::kEx || kind_ == Kind::kPx;
  auto deadline = checked_multiply(amount, in_seconds ? 1000 : 1);
  if (deadline && is_relative) deadline = checked_add(*deadline, call.now());
  if (!deadline) fail_expire_time(call);
  return std::max<UnixMillis>(*deadline, 0);
}

UnixMillis ExpiryOption::positive_deadline(const Call& call) const {
  const int64_t amount = to_integer(time_);
  if (amount <= 0) fail_expire_time(call);
  return deadline_for(call, amount);
}

void change_deadline(const Call& call, EditHandle& key, UnixMillis deadline) {
  if (has_passed(call, deadline)) return delete_key(call, key);
  if (deadline == kNoDeadline && key.deadline() == kNoDeadline) return;
  key.set_deadline(deadline);
  key.changed(deadline == kNoDeadline ? Event::kPersist : Event::kExpire);
  if (!call.wants_effect()) return;
  if (deadline == kNoDeadline) return call.restate({"PERSIST", key.key().text});
  call.restate({"PEXPIREAT", key.key().text, Digits().of(deadline)});
}

}  // namespace pith
