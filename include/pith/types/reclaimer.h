#pragma once

#include <cstdint>
#include <deque>
#include <functional>

namespace pith {

/// Frees large values a step at a time, between commands, so that deleting one holds nobody up. The
/// command thread does it, so the slabs and the shared prefixes need no locks.
class Reclaimer {
 public:
  /// Frees a few microseconds' worth, and returns whether it has finished.
  using Step = std::function<bool()>;

  Reclaimer() = default;
  Reclaimer(const Reclaimer&) = delete;
  Reclaimer& operator=(const Reclaimer&) = delete;
  ~Reclaimer() { finish(); }

  /// `objects` is how many values the job stands for in the statistics.
  void add(uint64_t objects, Step step);

  bool idle() const { return jobs_.empty(); }

  /// Takes one step. There must be a job.
  void step();

  /// Frees as much as the dataset has grown since the last step, so that garbage cannot pile up
  /// however fast it is made.
  void keep_pace();

  void finish();

  uint64_t pending_objects() const { return pending_objects_; }
  uint64_t freed_objects() const { return freed_objects_; }
  void reset_statistics() { freed_objects_ = 0; }

 private:
  struct Job {
    uint64_t objects;
    Step step;
  };

  std::deque<Job> jobs_;
  size_t dataset_after_step_ = 0;
  uint64_t pending_objects_ = 0;
  uint64_t freed_objects_ = 0;
};

}  // namespace pith
