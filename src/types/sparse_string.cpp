#include "pith/types/sparse_string.h"

#include <algorithm>
#include <array>

#include "pith/containers/bit_kernels.h"
#include "pith/containers/window_combiner.h"

namespace pith {
namespace {

// Up to here it is cheaper to change single bits than to rebuild their window.
constexpr size_t kShortWrite = 32;

using WindowBits = std::array<uint8_t, kWindowBytes>;

}  // namespace

SparseString SparseString::from(std::span<const uint8_t> bytes) {
  return {bytes.size(), WindowCombiner(BitOperator::kOr, {WindowCursor(bytes)}).collect()};
}

void SparseString::read(size_t offset, std::span<uint8_t> out) const {
  WindowCursor cursor(ones);
  while (!out.empty()) {
    const uint64_t base = window_of(offset * 8);
    const size_t first = offset % kWindowBytes;
    const auto part = out.first(std::min(out.size(), kWindowBytes - first));
    cursor.seek(base);
    (!cursor.done() && cursor.base() == base ? cursor.view() : WindowView{})
        .write_bits(first, part);
    out = out.subspan(part.size());
    offset += part.size();
  }
}

void SparseString::write(size_t offset, std::span<const uint8_t> bytes) {
  WindowBits window;
  if (bytes.size() <= kShortWrite) {
    read(offset, std::span(window).first(bytes.size()));
    for (size_t i = 0; i < bytes.size() * 8; ++i) {
      const bool is_set = test_bit(bytes.data(), i);
      if (is_set == test_bit(window.data(), i)) continue;
      is_set ? ones.insert(offset * 8 + i) : ones.erase(offset * 8 + i);
    }
    return;
  }
  while (!bytes.empty()) {
    const size_t first = offset % kWindowBytes;
    const auto part = bytes.first(std::min(bytes.size(), kWindowBytes - first));
    if (part.size() < kWindowBytes) read(offset - first, window);
    std::copy(part.begin(), part.end(), window.begin() + first);
    ones.assign_window(window_of(offset * 8), window.data());
    bytes = bytes.subspan(part.size());
    offset += part.size();
  }
}

uint64_t SparseString::count_bits(uint64_t first, uint64_t end) const {
  return (end == size * 8 ? ones.size() : ones.rank(end)) - (first == 0 ? 0 : ones.rank(first));
}

uint64_t SparseString::find_bit(uint64_t first, uint64_t end, bool value) const {
  if (value) {
    ones.visit(first, [&](uint64_t index) {
      end = std::min(index, end);
      return false;
    });
    return end;
  }
  WindowBits window;
  while (first < end && ones.contains(first)) {
    const uint64_t base = window_of(first);
    read(base / 8, window);
    first = base + pith::find_bit(window.data(), first - base, kWindowSize, false);
  }
  return std::min(first, end);
}

}  // namespace pith
