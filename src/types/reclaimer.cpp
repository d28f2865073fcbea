#include "pith/types/reclaimer.h"

#include <utility>

#include "pith/memory/accountant.h"

namespace pith {
namespace {

size_t dataset() { return memory::accountant.used(memory::Use::kDataset); }

}  // namespace

void Reclaimer::add(uint64_t objects, Step step) {
  if (idle()) dataset_after_step_ = dataset();
  jobs_.push_back({objects, std::move(step)});
  pending_objects_ += objects;
}

void Reclaimer::step() {
  if (jobs_.front().step()) {
    pending_objects_ -= jobs_.front().objects;
    freed_objects_ += jobs_.front().objects;
    jobs_.pop_front();
    if (idle()) jobs_.shrink_to_fit();
  }
  dataset_after_step_ = dataset();
}

void Reclaimer::keep_pace() {
  const size_t goal = dataset_after_step_;
  while (!idle() && dataset() > goal) step();
}

void Reclaimer::finish() {
  while (!idle()) step();
}

}  // namespace pith
