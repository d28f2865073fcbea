// CLIENT.

#include <functional>

#include "pith/commands/all_commands.h"
#include "pith/commands/client_name.h"
#include "pith/commands/replies.h"

namespace pith {
namespace {

constexpr Command subcommand(std::string_view name, void (*run)(Call&), int arity, uint32_t flags,
                             std::string_view syntax, std::string_view summary,
                             std::string_view since, std::string_view tips = {}) {
  return {.name = name,
          .run = run,
          .arity = arity,
          .flags = flags | kNoScript | kLoading | kStale,
          .syntax = syntax,
          .summary = summary,
          .since = since,
          .tips = tips};
}

constexpr std::string_view kOnAllNodes = "request_policy:all_nodes response_policy:all_succeeded";

constexpr Command kClient = {.name = "client",
                             .arity = -2,
                             .summary = "Looks at and controls connections.",
                             .since = "2.4.0"};

void id(Call& call) { call.reply.count(call.client.id); }
constexpr Command kId =
    subcommand("client|id", id, 2, 0, "", "Returns the connection's id.", "5.0.0");

void getname(Call& call) {
  call.client.name.empty() ? call.reply.null() : call.reply.bulk(call.client.name);
}
constexpr Command kGetname =
    subcommand("client|getname", getname, 2, 0, "", "Returns the connection's name.", "2.6.9");

void setname(Call& call) {
  check_client_label(call[2]);
  call.client.name = call[2];
  call.reply.ok();
}
constexpr Command kSetname = subcommand("client|setname", setname, 3, 0, "connection-name",
                                        "Names the connection.", "2.6.9", kOnAllNodes);

void setinfo(Call& call) {
  const bool is_name = is_word(call[2], "lib-name");
  if (!is_name && !is_word(call[2], "lib-ver")) fail("Unrecognized option '{}'", excerpt(call[2]));
  check_client_label(call[3], call[2]);
  (is_name ? call.client.library_name : call.client.library_version) = call[3];
  call.reply.ok();
}
constexpr Command kSetinfo =
    subcommand("client|setinfo", setinfo, 4, 0, "<LIB-NAME libname | LIB-VER libver>",
               "Says which library the client uses.", "7.2.0", kOnAllNodes);

std::string flags_of(const Client& client) {
  std::string flags;
  if (client.state == Client::State::kSuspended) flags += 'b';
  if (client.state == Client::State::kClosing) flags += 'c';
  if (client.state == Client::State::kDropped) flags += 'A';
  if (client.endpoints.is_unix_socket) flags += 'U';
  if (client.no_evict) flags += 'e';
  if (!client.touches_keys) flags += 'T';
  return flags.empty() ? "N" : flags;
}

std::string describe(const Client& client, const Call& call) {
  const UnixMillis now = call.now();
  const resp::OutputBuffer& output = client.reply.buffer();
  const resp::InputBuffer& input = client.input;
  return fmt::format(
      "id={} addr={} laddr={} fd={} name={} age={} idle={} flags={} db={} sub=0 psub=0 ssub=0 "
      "multi=-1 watch=0 qbuf={} qbuf-free={} argv-mem=0 multi-mem=0 rbs=0 rbp=0 obl=0 oll={} "
      "omem={} "
      "tot-mem={} events={} cmd={} user=default redir=-1 resp={} lib-name={} lib-ver={} "
      "io-thread=0 "
      "tot-net-in={} tot-net-out={} tot-cmds={}\n",
      client.id, client.endpoints.remote, client.endpoints.local, client.endpoints.descriptor,
      client.name, (now - client.connected_at) / 1000,
      &client == &call.client ? 0 : (now - client.active_at) / 1000, flags_of(client),
      client.database->index(), input.size(), input.footprint() - input.size(),
      output.block_count(), output.footprint(),
      sizeof(Client) + input.footprint() + output.footprint(), client.waits_to_write ? "rw" : "r",
      client.last_command != nullptr ? client.last_command->name : "NULL",
      static_cast<int>(client.reply.protocol()), client.library_name, client.library_version,
      client.bytes_read, client.bytes_written, client.commands_run);
}

void info(Call& call) { call.reply.text(describe(call.client, call)); }
constexpr Command kInfo = subcommand("client|info", info, 2, 0, "", "Describes the connection.",
                                     "6.2.0", "nondeterministic_output");

// Every client is of the normal type.
bool is_normal_type(std::string_view type) {
  if (is_word(type, "normal")) return true;
  for (const std::string_view other : {"master", "slave", "replica", "pubsub"}) {
    if (is_word(type, other)) return false;
  }
  fail("Unknown client type '{}'", excerpt(type));
}

void list(Call& call) {
  std::string text;
  Options options(call.from(2));
  if (options.take("id", 1)) {
    for (const std::string_view word : options.rest()) {
      const auto wanted = static_cast<uint64_t>(to_integer(word, "Invalid client ID"));
      if (const Client* client = call.engine.clients.find(wanted)) text += describe(*client, call);
    }
    return call.reply.text(text);
  }
  const bool has_type = options.left() == 2 && options.take("type");
  if (!has_type) options.expect_done();
  if (!has_type || is_normal_type(options.next())) {
    for (const auto& entry : call.engine.clients.all()) text += describe(entry.second, call);
  }
  call.reply.text(text);
}
constexpr Command kList =
    subcommand("client|list", list, -2, kAdmin,
               "[TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [ID client-id:int...]",
               "Describes connections, one to a line.", "2.4.0", "nondeterministic_output");

struct KillFilter {
  void take(Options& options) {
    if (options.take("id", 1)) {
      id = to_integer_in(options.next(), 1, kMaxInt64, "client-id should be greater than 0");
    } else if (options.take("maxage", 1)) {
      least_age = to_integer(options.next(), "maxage is not an integer or out of range");
      if (least_age <= 0) fail("maxage should be greater than 0");
    } else if (options.take("type", 1)) {
      includes_normal = is_normal_type(options.next());
    } else if (options.take("addr", 1)) {
      remote = options.next();
    } else if (options.take("laddr", 1)) {
      local = options.next();
    } else if (options.take("user", 1)) {
      if (const auto user = options.next(); user != "default")
        fail("No such user '{}'", excerpt(user));
    } else if (options.take("skipme", 1)) {
      skips_caller = to_choice(options.next(), "yes", "no");
    } else {
      fail_syntax();
    }
  }

  bool matches(const Client& client, const Call& call) const {
    return includes_normal && !client.is_leaving() && (!skips_caller || &client != &call.client) &&
           (id == 0 || std::cmp_equal(id, client.id)) &&
           (least_age == 0 || (call.now() - client.connected_at) / 1000 >= least_age) &&
           (!remote || client.endpoints.remote == *remote) &&
           (!local || client.endpoints.local == *local);
  }

  int64_t id = 0;
  int64_t least_age = 0;
  std::optional<std::string_view> remote;
  std::optional<std::string_view> local;
  bool includes_normal = true;
  bool skips_caller = true;
};

void kill(Call& call) {
  KillFilter filter;
  const bool is_old_form = call.size() == 3;
  if (is_old_form) {
    filter.remote = call[2];
    filter.skips_caller = false;
  } else {
    for (Options options(call.from(2)); !options.done();) filter.take(options);
  }
  size_t killed = 0;
  for (auto& [client_id, client] : call.engine.clients.all()) {
    if (!filter.matches(client, call)) continue;
    ++killed;
    call.engine.clients.drop(client);
    if (&client == &call.client) client.state = Client::State::kClosing;
  }
  if (!is_old_form) return call.reply.count(killed);
  if (killed == 0) fail("No such client");
  call.reply.ok();
}
constexpr Command kKill = subcommand(
    "client|kill", kill, -3, kAdmin,
    "<address | <ID client-id:int | TYPE <NORMAL | MASTER | REPLICA | PUBSUB> | USER username | "
    "ADDR address | LADDR address | SKIPME <YES | NO> | MAXAGE maxage:int>...>",
    "Closes connections.", "2.4.0");

void reply(Call& call) {
  Client::Replies& replies = call.client.replies;
  if (is_word(call[2], "skip")) {
    if (replies != Client::Replies::kOff) replies = Client::Replies::kSkipNext;
  } else if (to_choice(call[2], "on", "off")) {
    replies = Client::Replies::kOn;
    call.client.reply.ok();
  } else {
    replies = Client::Replies::kOff;
  }
}
constexpr Command kReply = subcommand("client|reply", reply, 3, 0, "<ON | OFF | SKIP>",
                                      "Turns replies on or off, or skips the next one.", "3.2.0");

void no_touch(Call& call) {
  call.client.touches_keys = !to_choice(call[2], "on", "off");
  call.reply.ok();
}
constexpr Command kNoTouch =
    subcommand("client|no-touch", no_touch, 3, 0, "<ON | OFF>",
               "Keeps the connection's commands from resetting idle times.", "7.2.0");

void no_evict(Call& call) {
  call.client.no_evict = to_choice(call[2], "on", "off");
  call.reply.ok();
}
constexpr Command kNoEvict = subcommand("client|no-evict", no_evict, 3, kAdmin, "<ON | OFF>",
                                        "Marks the connection as one never to evict.", "7.0.0");

void pause(Call& call) {
  if (call.size() > 4) fail_subcommand_arity(call);
  const bool only_writes = call.size() == 4 && is_word(call[3], "write");
  if (call.size() == 4 && !only_writes && !is_word(call[3], "all")) {
    fail("CLIENT PAUSE mode must be WRITE or ALL");
  }
  call.engine.pause_clients(only_writes ? Pause::Scope::kWrites : Pause::Scope::kEverything,
                            to_deadline_in_millis(call[2], call.now()));
  call.reply.ok();
}
constexpr Command kPause =
    subcommand("client|pause", pause, -3, kAdmin, "timeout:int [WRITE | ALL]",
               "Holds all commands, or all writes, for some milliseconds.", "3.0.0");

void unblock(Call& call) {
  if (call.size() > 4) fail_subcommand_arity(call);
  const bool with_error = call.size() == 4 && is_word(call[3], "error");
  if (call.size() == 4 && !with_error && !is_word(call[3], "timeout"))
    fail("CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
  const Client* const client = call.engine.clients.find(static_cast<uint64_t>(to_integer(call[2])));
  Waiters::Waiter* const waiter = client != nullptr ? call.engine.waiters.find(*client) : nullptr;
  if (waiter != nullptr)
    call.engine.give_up(*waiter, with_error ? "UNBLOCKED client unblocked via CLIENT UNBLOCK" : "");
  call.reply.boolean(waiter != nullptr);
}
constexpr Command kUnblock =
    subcommand("client|unblock", unblock, -3, kAdmin, "client-id:int [TIMEOUT | ERROR]",
               "Ends another client's wait.", "5.0.0");

void unpause(Call& call) {
  call.engine.unpause_clients();
  call.reply.ok();
}
constexpr Command kUnpause =
    subcommand("client|unpause", unpause, 2, kAdmin, "", "Ends a pause of writes early.", "6.2.0");

}  // namespace

void add_client_commands(CommandTable& table) {
  table.add(kConnectionGroup,
            {kClient, kId, kGetname, kSetname, kSetinfo, kInfo, kList, kKill, kReply, kNoTouch,
             kNoEvict, kPause, kUnpause, kUnblock, help_command("client|help", "5.0.0")});
}

}  // namespace pith
