#include "harness/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

namespace pith::testing {
namespace {

Words server_command(int port, const std::string& program, const Words& flags) {
  Words command = {program,  "--port", std::to_string(port), "--bind", "127.0.0.1",
                   "--save", "",       "--appendonly",       "no"};
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "pith-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view text) const {
  std::ofstream(path_ / name, std::ios::binary) << text;
  return path_ / name;
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

bool eventually(const std::function<bool()>& holds, std::chrono::milliseconds limit) {
  const auto end = std::chrono::steady_clock::now() + limit;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

Process::Process(const Words& command, std::string_view input, std::optional<int> core) {
  const Descriptor in(open(folder_.write("input", input).c_str(), O_RDONLY | O_CLOEXEC));
  const Descriptor out(open(folder_.write("output", "").c_str(), O_WRONLY | O_CLOEXEC));
  Words words = command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  id_ = fork();
  if (id_ < 0) throw std::runtime_error("cannot start " + command[0]);
  if (id_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (core) {
    cpu_set_t cores{};
    CPU_SET(*core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
  }
  dup2(in.get(), STDIN_FILENO);
  dup2(out.get(), STDOUT_FILENO);
  dup2(out.get(), STDERR_FILENO);
  if (chdir(folder_.path().c_str()) == 0) execvp(arguments[0], arguments.data());
  perror(arguments[0]);
  _exit(127);
}

Process::~Process() {
  if (status()) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<int> Process::status() {
  if (int raw = 0; !status_ && waitpid(id_, &raw, WNOHANG) == id_) {
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  }
  return status_;
}

int Process::wait() {
  eventually([&] { return status().has_value(); }, std::chrono::minutes(4));
  if (!status_) throw std::runtime_error("a program did not end:\n" + output());
  return *status_;
}

std::chrono::nanoseconds Process::cpu_time() const {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(id_, &clock) != 0 || clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("a program has ended:\n" + output());
  }
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

size_t Process::resident_bytes() const {
  // Unlike statm, this file is exact.
  const std::string text = read_file(fmt::format("/proc/{}/smaps_rollup", id_));
  return std::stoull(text.substr(text.find("Rss:") + 4)) * 1024;
}

int free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(probe.get(), generic, size) != 0 || getsockname(probe.get(), generic, &size) != 0) {
    throw std::runtime_error("no port is free");
  }
  return ntohs(address.sin_port);
}

ServerProcess::ServerProcess(int port, const std::string& program, const Words& flags,
                             std::optional<int> core)
    : Process(server_command(port, program, flags), "", core), port_(port) {
  const auto is_ready = [&] { return output().find("Ready to accept") != std::string::npos; };
  eventually([&] { return is_ready() || status().has_value(); });
  if (!is_ready())
    throw std::runtime_error(fmt::format("{} did not start:\n{}", program, output()));
}

std::optional<std::string> find_peer(std::string_view package, std::string_view program) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  const char* const folder = std::getenv("PITH_PEERS");
  if (folder == nullptr) return std::nullopt;
  const auto path = std::filesystem::absolute(folder) / package / "bin" / program;
  return std::filesystem::exists(path) ? std::optional(path.string()) : std::nullopt;
}

}  // namespace pith::testing
