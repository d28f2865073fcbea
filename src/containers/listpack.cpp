#include "pith/containers/listpack.h"

#include <array>

namespace pith {

size_t Listpack::entry_size(Element element) {
  if (element.is_integer()) {
    return is_small(element.integer()) ? 1 : 1 + signed_width(element.integer());
  }
  return element.word().size() + (element.word().size() < kSmallInteger ? 1 : 5);
}

char* Listpack::write_entry(char* to, Element element) {
  if (element.is_integer()) {
    const int64_t value = element.integer();
    if (is_small(value)) {
      *to = static_cast<char>(kSmallInteger + value);
      return to + 1;
    }
    const size_t width = signed_width(value);
    *to = static_cast<char>(kInteger + width - 1);
    return copy_bytes(to + 1, bytes_of(value).substr(0, width));
  }
  const std::string_view word = element.word();
  if (word.size() < kSmallInteger) {
    *to = static_cast<char>(word.size());
    return copy_bytes(to + 1, word);
  }
  *to = static_cast<char>(kLongWord);
  store(to + 1, static_cast<uint32_t>(word.size()));
  return copy_bytes(to + 5, word);
}

std::optional<size_t> Listpack::find(Element element, size_t stride) const {
  // An element has one encoding, so equal elements are equal bytes.
  std::array<char, 9> packed;
  const std::string_view tail =
      element.is_integer() || element.word().empty()
          ? std::string_view(packed.data(), write_entry(packed.data(), element))
          : element.word();
  const size_t wanted_size = entry_size(element);
  for (size_t offset = begin(); offset < end();) {
    const size_t after = next(offset);
    // One test that rarely holds is cheaper than two that often do.
    const size_t difference =
        ((after - offset) ^ wanted_size) | static_cast<uint8_t>(bytes_[after - 1] ^ tail.back());
    if (difference == 0 &&
        same_bytes(bytes_.data() + after - tail.size(), tail.data(), tail.size()) &&
        at(offset).is_integer() == element.is_integer()) {
      return offset;
    }
    offset = skip(after, stride - 1);
  }
  return std::nullopt;
}

}  // namespace pith
