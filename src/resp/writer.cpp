#include "pith/resp/writer.h"

#include <algorithm>

namespace pith::resp {

void Writer::line(char type, std::string_view text) {
  literal({&type, 1});
  while (!text.empty()) {
    const std::string_view part = text.substr(0, OutputBuffer::kMaxReserve);
    buffer_.commit(std::replace_copy_if(
        part.begin(), part.end(), buffer_.reserve(part.size()),
        [](char c) { return c == '\r' || c == '\n'; }, ' '));
    text.remove_prefix(part.size());
  }
  literal("\r\n");
}

void Writer::long_bulk(std::string_view bytes) {
  begin_bulk(bytes.size());
  bulk_piece(bytes);
  end_bulk();
}

void Writer::decimal(std::string_view text) { resp3() ? line(',', text) : bulk(text); }

void Writer::text(std::string_view text) {
  if (!resp3()) return bulk(text);
  constexpr std::string_view kFormat = "txt:";
  header('=', static_cast<int64_t>(kFormat.size() + text.size()));
  bulk_piece(kFormat);
  bulk_piece(text);
  end_bulk();
}

void Writer::field(std::string_view name, std::string_view value) {
  bulk(name);
  bulk(value);
}

void Writer::field(std::string_view name, int64_t value) {
  bulk(name);
  integer(value);
}

}  // namespace pith::resp
