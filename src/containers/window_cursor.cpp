#include "pith/containers/window_cursor.h"

#include <algorithm>

namespace pith {

// Stands on the value at `rank` of the chunk at place_, or on the next chunk if there is none.
void WindowCursor::enter_chunk(size_t rank) {
  if (rank != 0 && rank == chunk_.size()) {
    place_ = set_->after(place_);
    rank = 0;
  }
  done_ = set_->is_end(place_);
  if (done_) return;
  if (rank == 0) chunk_ = set_->chunk_at(place_);
  rank_ = rank;
  base_ = chunk_.is_one_window() ? chunk_.base : window_of(chunk_.at(rank));
}

WindowView WindowCursor::view() {
  if (set_ == nullptr) {
    return {bits_.subspan(base_ / 8, std::min(kWindowBytes, bits_.size() - base_ / 8)), {}};
  }
  if (chunk_.is_one_window()) return chunk_.view();
  size_t count = 0;
  for (; rank_ + count < chunk_.size(); ++count) {
    const uint64_t offset = chunk_.at(rank_ + count) - base_;
    if (offset >= kWindowSize) break;
    offsets_[count] = static_cast<uint16_t>(offset);
  }
  return {{}, std::span(offsets_).first(count)};
}

void WindowCursor::next() {
  if (set_ == nullptr) return seek(base_ + kWindowSize);
  enter_chunk(chunk_.is_one_window() ? chunk_.size() : rank_ + view().offsets.size());
}

void WindowCursor::seek(uint64_t base) {
  if (done_ || base <= base_) return;
  if (set_ == nullptr) {
    base_ = base;
    done_ = base / 8 >= bits_.size();
    return;
  }
  // Inputs of like size take turns, so the window is often the very next one.
  next();
  if (done_ || base <= base_) return;
  if (chunk_.is_one_window() || chunk_.at(chunk_.last) < base) {
    place_ = set_->locate(base);
    chunk_ = set_->chunk_at(place_);
  }
  enter_chunk(chunk_.rank(base));
}

}  // namespace pith
