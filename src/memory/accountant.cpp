#include "pith/memory/accountant.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace pith::memory {

constinit Accountant accountant;

namespace {

void* counted(void* block) {
  if (block != nullptr) accountant.add_general(malloc_usable_size(block));
  return block;
}

void* take(size_t size) { return counted(std::malloc(std::max<size_t>(size, 1))); }

void* take(size_t size, std::align_val_t alignment) {
  return counted(memalign(static_cast<size_t>(alignment), std::max<size_t>(size, 1)));
}

void* or_throw(void* block) {
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void give(void* block) {
  if (block == nullptr) return;
  accountant.remove_general(malloc_usable_size(block));
  std::free(block);
}

}  // namespace
}  // namespace pith::memory

// Every form is replaced: jemalloc and the sanitizers bring their own, which would not count.
using pith::memory::give;
using pith::memory::or_throw;
using pith::memory::take;
using Align = std::align_val_t;
using NoThrow = const std::nothrow_t&;

// NOLINTBEGIN(readability-named-parameter)
void* operator new(size_t size) { return or_throw(take(size)); }
void* operator new[](size_t size) { return or_throw(take(size)); }
void* operator new(size_t size, Align align) { return or_throw(take(size, align)); }
void* operator new[](size_t size, Align align) { return or_throw(take(size, align)); }
void* operator new(size_t size, NoThrow) noexcept { return take(size); }
void* operator new[](size_t size, NoThrow) noexcept { return take(size); }
void* operator new(size_t size, Align align, NoThrow) noexcept { return take(size, align); }
void* operator new[](size_t size, Align align, NoThrow) noexcept { return take(size, align); }
void operator delete(void* block) noexcept { give(block); }
void operator delete[](void* block) noexcept { give(block); }
void operator delete(void* block, size_t) noexcept { give(block); }
void operator delete[](void* block, size_t) noexcept { give(block); }
void operator delete(void* block, Align) noexcept { give(block); }
void operator delete[](void* block, Align) noexcept { give(block); }
void operator delete(void* block, size_t, Align) noexcept { give(block); }
void operator delete[](void* block, size_t, Align) noexcept { give(block); }
void operator delete(void* block, NoThrow) noexcept { give(block); }
void operator delete[](void* block, NoThrow) noexcept { give(block); }
void operator delete(void* block, Align, NoThrow) noexcept { give(block); }
void operator delete[](void* block, Align, NoThrow) noexcept { give(block); }
// NOLINTEND(readability-named-parameter)
