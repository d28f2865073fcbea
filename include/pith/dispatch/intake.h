#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "pith/dispatch/dispatcher.h"

namespace pith {

/// Turns the bytes that clients send into batches of requests, and runs them.
///
/// Cache misses are most of a command's cost, so a batch takes them side by side, in stages: each
/// key's bucket while parsing, then its record, then what the command will read inside a large
/// value. Only hashes are carried into execution, which looks every key up afresh.
class Intake {
 public:
  Intake(Engine& engine, Dispatcher& dispatcher) : engine_(engine), dispatcher_(dispatcher) {}

  /// Takes a client's next bytes, and may run some requests. The bytes must stay as they are, and
  /// the client may get no more, until finish().
  void receive(Client& client, std::string_view bytes);

  /// Runs all requests that can run, also those of clients that were resumed, and keeps the rest of
  /// each client's bytes.
  void finish();

  /// Whether finish() would run nothing more of the bytes that were received.
  bool is_drained() const { return size_ == 0; }

 private:
  static constexpr size_t kBatchSize = 64;
  static constexpr size_t kMaxKeysPerRequest = 2 * kProbeGroup;
  static constexpr size_t kMaxKeys = kBatchSize + kMaxKeysPerRequest;

  // A client whose bytes are being worked on.
  struct Source {
    Client* client;
    const char* rest;  // Where its input goes on, once the batch has run.
    const char* end;
    bool was_cut_short;
  };
  struct Queued {
    const TableCommand* command;
    const char* start;  // Of its bytes.
    size_t first_argument;
    uint32_t argument_count;
    uint32_t source;
    KnownHashes known;
  };

  void parse(Source& source);
  void enqueue(const Client& client, const char* start, size_t first_argument);
  Arguments arguments_of(const Queued& request) const {
    return {arguments_.views.data() + request.first_argument, request.argument_count};
  }
  void prefetch_values();
  void run_batch();
  void settle();
  void limit_output(Client& client) const;

  Engine& engine_;
  Dispatcher& dispatcher_;
  std::vector<Source> sources_;
  resp::ParsedArguments arguments_;
  size_t size_ = 0;
  size_t key_count_ = 0;
  bool looks_inside_ = false;  // Some command of the batch has a look_ahead.
  std::array<Queued, kBatchSize> batch_;
  std::array<uint64_t, kMaxKeys> hashes_;
  std::array<Probe, kMaxKeys> probes_;
};

}  // namespace pith
