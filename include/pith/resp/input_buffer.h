#pragma once

#include <span>
#include <string_view>

#include "pith/memory/allocator.h"

namespace pith::resp {

/// Bytes that were received but not yet executed. It owns no memory while it is empty, and grows
/// only as bytes arrive.
class InputBuffer {
 public:
  InputBuffer() = default;
  InputBuffer(const InputBuffer&) = delete;
  InputBuffer& operator=(const InputBuffer&) = delete;
  ~InputBuffer() { keep({}); }

  std::string_view bytes() const {
    return empty() ? std::string_view() : std::string_view(memory::address(block_) + start_, size_);
  }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t footprint() const { return ledger_.bytes(); }

  /// Adds `more` at the end. Earlier views of the buffer become invalid.
  void append(std::string_view more);

  /// Makes the buffer hold just `rest`: an end part of bytes() or, if that is empty, any bytes.
  void keep(std::string_view rest);

 private:
  memory::Ledger ledger_{memory::Use::kClients};
  Ref block_ = Ref::kNull;
  size_t start_ = 0;
  size_t size_ = 0;
};

}  // namespace pith::resp
