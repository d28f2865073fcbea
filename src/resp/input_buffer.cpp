#include "pith/resp/input_buffer.h"

namespace pith::resp {

void InputBuffer::append(std::string_view more) {
  if (more.empty()) return;
  const size_t needed = size_ + more.size();
  if (block_ == Ref::kNull || start_ + needed > memory::capacity(block_)) {
    const Ref larger = ledger_.allocate(std::max(needed, 2 * size_));
    copy_bytes(memory::address(larger), bytes());
    if (block_ != Ref::kNull) ledger_.free(block_);
    block_ = larger;
    start_ = 0;
  }
  copy_bytes(memory::address(block_) + start_ + size_, more);
  size_ = needed;
}

void InputBuffer::keep(std::string_view rest) {
  if (empty()) return append(rest);
  if (rest.size() > memory::capacity(block_) / 4) {
    start_ += size_ - rest.size();
    size_ = rest.size();
    return;
  }
  // A few bytes must not hold on to the block that a long request needed.
  const Ref old = block_;
  block_ = Ref::kNull;
  start_ = size_ = 0;
  append(rest);
  ledger_.free(old);
}

}  // namespace pith::resp
