#include "pith/dispatch/dispatcher.h"

#include <algorithm>

namespace pith {
namespace {

std::string unknown_command_error(Arguments arguments) {
  constexpr size_t kMostShown = 128;
  std::string shown;
  for (size_t i = 1; i < arguments.size() && shown.size() < kMostShown; ++i) {
    shown += fmt::format("'{}' ", excerpt(arguments[i], kMostShown - shown.size()));
  }
  return fmt::format("ERR unknown command '{}'{}{}", excerpt(arguments[0]),
                     shown.empty() ? "" : ", with args beginning with: ", shown);
}

// A web page can make a browser send commands in the body of an HTTP request.
bool is_http(std::string_view word) { return is_word(word, "post") || is_word(word, "host:"); }

}  // namespace

void Dispatcher::refuse(resp::Writer& reply, std::string_view error) {
  ++engine_.statistics.error_replies;
  reply.error(error);
}

// The gates, in the order of Redis's errors.
[[gnu::always_inline]] inline Dispatcher::Refusal Dispatcher::check(const Client& client,
                                                                    const Request& request) const {
  const TableCommand* const command = request.command;
  if (command == nullptr) return Refusal::kUnknownCommand;
  if (!command->subcommands.empty() && request.arguments.size() > 1)
    return Refusal::kUnknownSubcommand;
  if (!command->accepts(request.arguments.size())) return Refusal::kArity;
  if (engine_.needs_password(client) && !command->has(kNoAuth)) return Refusal::kNoPassword;
  return Refusal::kNone;
}

[[gnu::noinline]] std::string Dispatcher::explain(Refusal refusal, Client& client,
                                                  const Request& request) {
  const Arguments arguments = request.arguments;
  switch (refusal) {
    case Refusal::kUnknownCommand:
      if (is_http(arguments[0])) engine_.clients.drop(client, "it sent an HTTP request");
      return unknown_command_error(arguments);
    case Refusal::kUnknownSubcommand:
      return fmt::format("ERR unknown subcommand '{}'. Try {} HELP.", excerpt(arguments[1]),
                         to_upper(request.command->name));
    case Refusal::kArity: return arity_error(request.command->name);
    default: return "NOAUTH Authentication required.";
  }
}

// Returns whether the command has finished.
[[gnu::always_inline]] inline bool Dispatcher::invoke(Client& client, const Request& request,
                                                      resp::Writer& reply) {
  const TableCommand& command = *request.command;
  KeyspaceState& state = engine_.keyspace.state();
  Call call(engine_, client, reply, request, state.changes.recording() ? &effect_ : nullptr);
  try {
    command.run(call);
  } catch (const CommandError& error) {
    refuse(reply, error.what());
  } catch (const WrongType& error) {
    refuse(reply, error.what());
  }
  if (call.wants_effect() || !state.changes.pending().empty())
    commit(client.database->index(), request.arguments);
  if (!command.has(kFast | kBrief)) {
    state.types.reclaimer.keep_pace();
    engine_.update_time();
  }
  return !call.waits();
}

void Dispatcher::retry(Waiters::Waiter& waiter) {
  Client& client = *waiter.client;
  // One that has gone must not take anything with it.
  if (client.is_leaving()) return engine_.waiters.remove(waiter);
  const std::vector<std::string_view> arguments(waiter.request.begin(), waiter.request.end());
  const bool finished =
      invoke(client, {waiter.command, arguments, {}}, waiter.replies ? client.reply : unsent_);
  unsent_.buffer().clear();
  if (!finished) return;
  engine_.waiters.remove(waiter);
  if (client.reply.buffer().overflowed()) engine_.drop_for_output(client);
  engine_.resume(client);
}

void Dispatcher::serve_waiters() {
  engine_.waiters.serve([&](Waiters::Waiter& waiter) { retry(waiter); });
  // Looking at a key may have expired it.
  if (!engine_.keyspace.state().changes.pending().empty()) commit_background_changes();
}

void Dispatcher::ring_alarms() {
  Waiters& waiters = engine_.waiters;
  while (waiters.next_alarm().value_or(kMaxInt64) <= engine_.now()) {
    Waiters::Waiter& waiter = waiters.next_alarmed();
    if (waiter.deadline != kNoDeadline && waiter.deadline < engine_.now()) {
      engine_.give_up(waiter);
    } else if (engine_.pause.holds(*waiter.command)) {
      waiters.set_retry(waiter, engine_.now() + 10);
    } else {
      retry(waiter);
    }
  }
  serve_waiters();
}

bool Dispatcher::run(Client& client, const Request& request) {
  const bool replies = client.replies == Client::Replies::kOn;
  resp::Writer& reply = replies ? client.reply : unsent_;
  client.last_command = request.command;
  if (const Refusal refusal = check(client, request); refusal != Refusal::kNone) [[unlikely]] {
    refuse(reply, explain(refusal, client, request));
  } else {
    if (engine_.pause.holds(*request.command)) [[unlikely]] {
      client.state = Client::State::kSuspended;
      engine_.pause.held_clients.push_back(client.id);
      return false;
    }
    invoke(client, request, reply);
    ++engine_.statistics.commands;
    ++client.commands_run;
    if (engine_.waiters.has_noted()) serve_waiters();
  }
  if (client.replies != Client::Replies::kOn || !replies) [[unlikely]] {
    unsent_.buffer().clear();
    if (client.replies == Client::Replies::kSkipThis) client.replies = Client::Replies::kOn;
    if (client.replies == Client::Replies::kSkipNext) client.replies = Client::Replies::kSkipThis;
  }
  return true;
}

void Dispatcher::commit(size_t database, Arguments arguments) {
  ChangeList& changes = engine_.keyspace.state().changes;
  const std::span<const Change> pending = changes.pending();
  const bool only_expiry = std::all_of(
      pending.begin(), pending.end(), [](const Change& change) { return is_expiry(change.event); });
  if (only_expiry) {
    effect_.clear();
  } else if (effect_.empty() && changes.recording()) {
    effect_.emplace_back(arguments.begin(), arguments.end());
  }
  if (!pending.empty()) {
    for (CommitObserver* observer : engine_.observers) {
      observer->committed({pending, effect_, database});
    }
  }
  engine_.waiters.note(pending);
  changes.clear();
  effect_.clear();
}

void Dispatcher::commit_background_changes() {
  commit(0, {});
  if (engine_.waiters.has_noted()) serve_waiters();
}

}  // namespace pith
