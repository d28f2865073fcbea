#pragma once

#include <span>
#include <string>
#include <vector>

#include "pith/base/clock.h"
#include "pith/config/settings.h"
#include "pith/dispatch/client.h"
#include "pith/dispatch/command_table.h"
#include "pith/dispatch/waiters.h"
#include "pith/keyspace/keyspace.h"
#include "pith/stats/statistics.h"

namespace pith {

/// What commands need from the process around them.
class Host {
 public:
  virtual ~Host() = default;

  /// Puts settings that are about to replace `current` into effect. Throws a SettingRefused, with
  /// nothing changed, if it cannot.
  virtual void reconfigure(const Settings& current, const Settings& next) = 0;

  /// Ends the process after this turn of the loop.
  virtual void shut_down() = 0;
};

/// The host could not put a setting into effect.
class SettingRefused : public std::runtime_error {
 public:
  SettingRefused(std::string_view setting_name, const std::string& cause)
      : std::runtime_error(cause), setting(setting_name) {}

  std::string_view setting;
};

/// What one command, or one slice of background work, did to the data.
struct Commit {
  /// In order. Those for which is_expiry() holds are not part of `effect`, and come before it.
  std::span<const Change> changes;

  /// Commands that have the same result at any time and on any server, when run in `database`.
  std::span<const std::vector<std::string>> effect;
  size_t database;
};

/// Learns of every change, before its client gets a reply.
class CommitObserver {
 public:
  virtual ~CommitObserver() = default;
  virtual void committed(const Commit& commit) = 0;
};

/// CLIENT PAUSE.
struct Pause {
  enum class Scope : uint8_t { kNothing, kWrites, kEverything };

  bool holds(const Command& command) const {
    return scope != Scope::kNothing &&
           (scope == Scope::kEverything || command.has(kWrite | kMayWrite));
  }

  Scope scope = Scope::kNothing;
  UnixMillis until = 0;
  std::vector<uint64_t> held_clients;
};

/// The parts of a server that commands work with.
struct Engine {
  /// `entropy` keys the hash and seeds random choices.
  Engine(Settings initial, const CommandTable& table, const Clock& time, Host& process,
         std::string_view entropy);

  /// Reads the clock, for the commands that follow.
  void update_time() { keyspace.state().set_now(clock.millis()); }
  UnixMillis now() { return keyspace.state().now(); }

  /// A new client, which stays until disconnect().
  Client& connect(Endpoints endpoints);

  /// The client will send no more. It leaves once it has the replies that are ready.
  void end_input(Client& client);

  /// Only between turns of the loop, when nothing else refers to the client.
  void disconnect(Client& client);

  /// Drops a client whose unsent replies have passed their limit.
  void drop_for_output(Client& client);

  /// Puts a client in the state of a new one.
  void reset(Client& client);

  bool needs_password(const Client& client) const {
    return !client.authenticated && !settings.password.empty();
  }

  /// The observer must stay until the engine is gone.
  void observe(CommitObserver& observer);

  /// Holds commands until `until`, or until an earlier pause ends if that is later.
  void pause_clients(Pause::Scope scope, UnixMillis until);
  void unpause_clients();

  /// Ends a wait without serving it. The reply is `error` or, if that is empty, a null array.
  void give_up(Waiters::Waiter& waiter, std::string_view error = {});

  /// Lets a suspended client go on with its requests.
  void resume(Client& client);

  Settings settings;
  const CommandTable& commands;
  const Clock& clock;
  Host& host;
  Keyspace keyspace;
  ClientList clients;
  Waiters waiters{keyspace};
  Statistics statistics;
  Pause pause;
  std::vector<CommitObserver*> observers;
  std::vector<uint64_t> resumed_clients;

  const std::string run_id;
  const UnixMillis started_at;
  size_t startup_memory = 0;
};

}  // namespace pith
