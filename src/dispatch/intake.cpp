#include "pith/dispatch/intake.h"

#include <algorithm>
#include <utility>

namespace pith {
namespace {

constexpr size_t kMaxOutputBeforeAuth = size_t{64} << 10;

// The keys to prefetch: those that are counted, if any, and else those at fixed places.
[[gnu::always_inline]] inline KeyRange keys_to_prefetch(const TableCommand& command,
                                                        Arguments arguments) {
  const KeySpec* spec = &command.fixed_keys;
  if (spec->kind == KeySpec::Kind::kRange && spec->last == 0 && !command.has_movable_keys) {
    return {spec->index, 1, 1};
  }
  for (const KeySpec& other : command.keys) {
    if (other.kind == KeySpec::Kind::kCounted) spec = &other;
  }
  return spec->find(arguments).value_or(KeyRange{});
}

}  // namespace

void Intake::limit_output(Client& client) const {
  const auto hard = static_cast<size_t>(engine_.settings.output_limit(ClientClass::kNormal).hard);
  client.reply.buffer().set_limit(engine_.needs_password(client) ? kMaxOutputBeforeAuth : hard);
}

void Intake::receive(Client& client, std::string_view bytes) {
  if (client.is_leaving()) return;
  engine_.clients.attend_to(client);
  if (!client.input.empty() || client.state != Client::State::kReady) {
    if (client.input.size() + bytes.size() >
        static_cast<size_t>(engine_.settings.query_buffer_limit)) {
      ++engine_.statistics.input_limit_disconnections;
      return engine_.clients.drop(client, "its input passed client-query-buffer-limit");
    }
    client.input.append(bytes);
    bytes = client.input.bytes();
  }
  client.active_at = engine_.now();
  if (client.state != Client::State::kReady) return;
  limit_output(client);
  parse(sources_.emplace_back(Source{&client, bytes.begin(), bytes.end(), false}));
}

void Intake::parse(Source& source) {
  Client& client = *source.client;
  std::string_view input(source.rest, source.end);
  resp::ParseLimits limits{engine_.settings.max_bulk_length, !engine_.needs_password(client)};
  while (true) {
    const char* const start = input.data();
    const size_t first_argument = arguments_.views.size();
    const auto status = client.parser.parse(input, limits, arguments_);
    source.rest = input.data();
    if (status == resp::Parser::Status::kIncomplete) return;
    const bool malformed = status == resp::Parser::Status::kMalformed;
    if (arguments_.views.size() != first_argument) enqueue(client, start, first_argument);

    // Parsing does not run ahead of AUTH, which changes the limits.
    if (size_ < kBatchSize && key_count_ < kBatchSize && limits.authenticated && !malformed) {
      continue;
    }
    run_batch();
    if (client.state != Client::State::kReady) return;
    if (malformed) {
      ++engine_.statistics.error_replies;
      client.reply.error(client.parser.error());
      client.state = Client::State::kClosing;
      return;
    }
    limits = {engine_.settings.max_bulk_length, !engine_.needs_password(client)};
    limit_output(client);
  }
}

[[gnu::always_inline]] inline void Intake::enqueue(const Client& client, const char* start,
                                                   size_t first_argument) {
  const Arguments arguments = Arguments(arguments_.views).subspan(first_argument);
  const TableCommand* const command = engine_.commands.resolve(arguments);
  KeyRange keys;
  if (command != nullptr && command->accepts(arguments.size())) [[likely]] {
    keys = keys_to_prefetch(*command, arguments);
    keys.count = std::min<uint32_t>(keys.count, kMaxKeysPerRequest);
    looks_inside_ |= command->look_ahead != nullptr;
  }
  batch_[size_++] = {command,
                     start,
                     first_argument,
                     static_cast<uint32_t>(arguments.size()),
                     static_cast<uint32_t>(sources_.size() - 1),
                     {&hashes_[key_count_], keys}};

  const Names& names = engine_.keyspace.state().types.names;
  for (size_t nth = 0; nth < keys.count; ++nth) {
    const uint64_t hash = names.hashed(arguments[keys.first + nth * keys.step]).hash;
    hashes_[key_count_] = hash;
    probes_[key_count_++] = Probe(client.database->table(), hash);
  }
}

void Intake::prefetch_values() {
  std::array<const RefSlot*, kMaxKeys> slots;
  for (size_t i = 0; i < key_count_; ++i) slots[i] = probes_[i].fetch_entry();
  if (!looks_inside_) return;

  size_t inner = 0;
  for (const Queued& request : std::span(batch_).first(size_)) {
    if (request.known.keys.count == 0 || request.command->look_ahead == nullptr) continue;
    const RefSlot* const found = slots[static_cast<size_t>(request.known.hashes - hashes_.data())];
    if (found == nullptr) continue;
    RefSlot slot = *found;
    probes_[inner++] = request.command->look_ahead(Record(slot), arguments_of(request),
                                                   engine_.keyspace.state().types);
  }
  for (size_t i = 0; i < inner; ++i) probes_[i].fetch_entry();
}

void Intake::run_batch() {
  if (size_ == 0) return;
  prefetch_values();
  engine_.update_time();
  for (const Queued& request : std::span(batch_).first(size_)) {
    Source& source = sources_[request.source];
    Client& client = *source.client;
    client.active_at = engine_.now();
    const bool ran =
        client.state == Client::State::kReady &&
        dispatcher_.run(client, {request.command, arguments_of(request), request.known});
    if (client.reply.buffer().overflowed()) [[unlikely]] {
      engine_.drop_for_output(client);
    }
    if (!ran && !source.was_cut_short) [[unlikely]] {
      source.was_cut_short = true;
      source.rest = request.start;
    }
  }
  size_ = key_count_ = 0;
  looks_inside_ = false;
  arguments_.clear();
}

void Intake::settle() {
  run_batch();
  for (const Source& source : sources_) {
    Client& client = *source.client;
    if (source.was_cut_short) client.parser.reset();
    client.input.keep({client.is_leaving() ? source.end : source.rest, source.end});
  }
  sources_.clear();
}

void Intake::finish() {
  settle();
  while (!engine_.resumed_clients.empty()) {
    for (const uint64_t id : std::exchange(engine_.resumed_clients, {})) {
      Client* const client = engine_.clients.find(id);
      if (client == nullptr || client->state != Client::State::kSuspended) continue;
      client->state = Client::State::kReady;
      receive(*client, {});
    }
    settle();
  }
}

}  // namespace pith
