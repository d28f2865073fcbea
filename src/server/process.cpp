#include "pith/server/process.h"

#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <array>
#include <filesystem>

#include "pith/base/text.h"

namespace pith {

void enter_directory(Settings& settings) {
  std::error_code error;
  std::filesystem::current_path(settings.directory, error);
  if (error) {
    throw std::runtime_error(
        fmt::format("dir: cannot enter {}: {}", quote(settings.directory), error.message()));
  }
  settings.directory = std::filesystem::current_path();
}

void open_log(const Settings& settings) {
  spdlog::set_default_logger(settings.log_file.empty()
                                 ? spdlog::stdout_logger_mt("pith")
                                 : spdlog::basic_logger_mt("pith", settings.log_file));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %P %l: %v");
  spdlog::flush_on(spdlog::level::trace);
  set_log_level(settings.log_level);
}

void set_log_level(LogLevel level) {
  constexpr std::array kLevels = {spdlog::level::trace, spdlog::level::debug, spdlog::level::info,
                                  spdlog::level::warn, spdlog::level::off};
  spdlog::set_level(kLevels.at(static_cast<size_t>(level)));
}

int64_t make_room_for_clients(int64_t clients) {
  constexpr int64_t kOtherFiles = 32;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{
      std::clamp(static_cast<rlim_t>(clients + kOtherFiles), limit.rlim_cur, limit.rlim_max),
      limit.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return std::clamp<int64_t>(static_cast<int64_t>(limit.rlim_cur) - kOtherFiles, 1, clients);
}

}  // namespace pith
