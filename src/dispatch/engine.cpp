#include "pith/dispatch/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace pith {
namespace {

std::string make_run_id() {
  const std::string bytes = secret_bytes(20);
  const std::span digits(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  return fmt::format("{:02x}", fmt::join(digits, ""));
}

}  // namespace

Engine::Engine(Settings initial, const CommandTable& table, const Clock& time, Host& process,
               std::string_view entropy)
    : settings(std::move(initial)),
      commands(table),
      clock(time),
      host(process),
      keyspace(settings, entropy, clock.millis()),
      run_id(make_run_id()),
      started_at(clock.millis()) {}

Client& Engine::connect(Endpoints endpoints) {
  Client& client = clients.add();
  client.endpoints = std::move(endpoints);
  client.connected_at = client.active_at = clock.millis();
  reset(client);
  return client;
}

void Engine::end_input(Client& client) {
  if (!client.is_leaving()) client.state = Client::State::kClosing;
  clients.attend_to(client);
}

void Engine::disconnect(Client& client) {
  if (Waiters::Waiter* waiter = waiters.find(client)) waiters.remove(*waiter);
  std::erase(pause.held_clients, client.id);
  clients.remove(client);
}

void Engine::drop_for_output(Client& client) {
  if (client.state != Client::State::kDropped) ++statistics.output_limit_disconnections;
  clients.drop(client, "its unsent replies passed client-output-buffer-limit");
}

void Engine::reset(Client& client) {
  client.database = &keyspace.database(0);
  client.reply.set_protocol(resp::Protocol::kResp2);
  client.replies = Client::Replies::kOn;
  client.authenticated = settings.password.empty();
  client.touches_keys = true;
  client.no_evict = false;
  client.name.clear();
}

void Engine::observe(CommitObserver& observer) {
  observers.push_back(&observer);
  keyspace.state().changes.set_recording(true);
}

void Engine::pause_clients(Pause::Scope scope, UnixMillis until) {
  pause.scope = std::max(pause.scope, scope);
  pause.until = std::max(pause.until, until);
  keyspace.state().may_delete_expired = false;
}

void Engine::unpause_clients() {
  for (const uint64_t id : std::exchange(pause, {}).held_clients) {
    if (Client* client = clients.find(id)) resume(*client);
  }
  keyspace.state().may_delete_expired = true;
}

void Engine::give_up(Waiters::Waiter& waiter, std::string_view error) {
  Client& client = *waiter.client;
  if (waiter.replies && !client.is_leaving())
    error.empty() ? client.reply.null_array() : client.reply.error(error);
  waiters.remove(waiter);
  resume(client);
}

void Engine::resume(Client& client) {
  // It stays suspended until the intake has put its waiting requests aside and can start anew.
  resumed_clients.push_back(client.id);
}

}  // namespace pith
