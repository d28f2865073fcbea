#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace pith::memory {

/// While it lives, a thread does the page pool's slow system calls. None of them changes a byte,
/// so the command thread may use a frame meanwhile.
class Pager {
 public:
  Pager();
  ~Pager();
  Pager(const Pager&) = delete;
  Pager& operator=(const Pager&) = delete;

  /// Makes a frame resident before its first use.
  void fault_in(char* frame);

  /// Turns a frame of ordinary pages into one huge page.
  void collapse(char* frame);

  bool busy() const;

 private:
  struct Job {
    char* frame;
    int advice;
  };

  void add(Job job);
  void work(const std::stop_token& stop);

  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<Job> jobs_;
  bool working_ = false;
  std::jthread thread_;
};

}  // namespace pith::memory
