#pragma once

#include <string>
#include <vector>

#include "pith/dispatch/call.h"
#include "pith/dispatch/engine.h"

namespace pith {

/// Runs requests: the gates, then the handler, then the commit step.
class Dispatcher {
 public:
  explicit Dispatcher(Engine& engine) : engine_(engine) { unsent_.buffer().set_limit(1); }

  /// Runs a ready client's request and writes its reply. Returns false if the client was suspended
  /// before the request started, which must then come again.
  bool run(Client& client, const Request& request);

  /// Ends the waits whose time has come, or tries them again.
  void ring_alarms();

  /// Commits the changes that no command made.
  void commit_background_changes();

 private:
  enum class Refusal : uint8_t { kNone, kUnknownCommand, kUnknownSubcommand, kArity, kNoPassword };

  Refusal check(const Client& client, const Request& request) const;
  std::string explain(Refusal refusal, Client& client, const Request& request);
  void refuse(resp::Writer& reply, std::string_view error);
  bool invoke(Client& client, const Request& request, resp::Writer& reply);
  void retry(Waiters::Waiter& waiter);
  void serve_waiters();
  void commit(size_t database, Arguments arguments);

  Engine& engine_;
  resp::Writer unsent_;  // Takes the replies that CLIENT REPLY turns off.
  std::vector<std::vector<std::string>> effect_;
};

}  // namespace pith
