#include "pith/memory/pager.h"

#include <linux/mman.h>
#include <sys/mman.h>

#include <utility>

#include "pith/memory/page_pool.h"

namespace pith::memory {

Pager::Pager() : thread_([this](const std::stop_token& stop) { work(stop); }) {
  page_pool.set_pager(this);
}

Pager::~Pager() { page_pool.set_pager(nullptr); }

void Pager::fault_in(char* frame) { add({frame, MADV_POPULATE_WRITE}); }

void Pager::collapse(char* frame) { add({frame, MADV_COLLAPSE}); }

bool Pager::busy() const {
  const std::lock_guard lock(mutex_);
  return working_ || !jobs_.empty();
}

void Pager::add(Job job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(job);
  wake_.notify_one();
}

void Pager::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [this] { return !jobs_.empty(); })) {
    const std::vector<Job> jobs = std::exchange(jobs_, {});
    working_ = true;
    lock.unlock();
    // This is only advice: where the kernel refuses it, ordinary pages serve.
    for (const Job& job : jobs) {
      madvise(job.frame, kFrameSize, MADV_HUGEPAGE);
      madvise(job.frame, kFrameSize, job.advice);
    }
    lock.lock();
    working_ = false;
  }
}

}  // namespace pith::memory
