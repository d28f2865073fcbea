#include "pith/resp/output_buffer.h"

#include <algorithm>

#include "pith/memory/allocator.h"

namespace pith::resp {
namespace {

// Long replies use larger blocks, which still are freed as they are sent.
constexpr size_t kSmallestBlock = memory::kMaxSlotSize;
constexpr size_t kLargestBlock = size_t{1} << 20;

}  // namespace

OutputBuffer::Header& OutputBuffer::header(Ref block) { return *memory::as<Header>(block); }

size_t OutputBuffer::size_of(Ref block) const {
  return block == last_ ? static_cast<size_t>(cursor_ - start_) : header(block).size;
}

void OutputBuffer::append(std::string_view bytes) {
  while (!bytes.empty() && !overflowed_) {
    if (cursor_ == limit_) add_block(bytes.size());
    const std::string_view part = bytes.substr(0, static_cast<size_t>(limit_ - cursor_));
    cursor_ = copy_bytes(cursor_, part);
    bytes.remove_prefix(part.size());
  }
}

void OutputBuffer::add_block(size_t room) {
  if (size_limit_ != 0 && size() + room > size_limit_) overflowed_ = true;
  if (overflowed_) clear();

  const size_t wanted = std::max(room + sizeof(Header), size() / 8);
  const Ref block =
      memory::allocate(std::clamp(wanted, kSmallestBlock, kLargestBlock), memory::Use::kClients);
  header(block) = {Ref::kNull, 0};
  if (last_ == Ref::kNull) {
    first_ = block;
  } else {
    header(last_) = {block, size_of(last_)};
    size_before_last_ += size_of(last_);
  }
  last_ = block;
  cursor_ = start_ = memory::address(block) + sizeof(Header);
  limit_ = memory::address(block) + memory::capacity(block);
  footprint_ += memory::footprint(block);
  ++block_count_;
}

std::span<iovec> OutputBuffer::peek(std::span<iovec> pieces) const {
  size_t count = 0;
  size_t skip = sent_;
  for (Ref block = first_; block != Ref::kNull && count < pieces.size();
       block = header(block).next) {
    pieces[count++] = {memory::address(block) + sizeof(Header) + skip, size_of(block) - skip};
    skip = 0;
  }
  return pieces.first(count);
}

void OutputBuffer::consume(size_t count) {
  sent_ += count;
  while (first_ != Ref::kNull && sent_ >= size_of(first_)) {
    sent_ -= size_of(first_);
    free_first();
  }
}

void OutputBuffer::clear() { consume(size()); }

void OutputBuffer::free_first() {
  const Ref block = first_;
  first_ = header(block).next;
  size_before_last_ -= header(block).size;
  if (first_ == Ref::kNull) {
    last_ = Ref::kNull;
    cursor_ = limit_ = start_ = nullptr;
  }
  footprint_ -= memory::footprint(block);
  --block_count_;
  memory::free(block, memory::Use::kClients);
}

}  // namespace pith::resp
