#include "pith/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pith {

Hasher::Hasher(std::string_view entropy) {
  XXH3_generateSecret(secret_.data(), secret_.size(), entropy.data(), entropy.size());
}

[[gnu::flatten]] uint64_t Hasher::operator()(std::string_view bytes) const {
  return XXH3_64bits_withSecret(bytes.data(), bytes.size(), secret_.data(), secret_.size());
}

uint64_t digest(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t digest(FunctionRef<void(PieceSink)> produce) {
  XXH3_state_t state;
  XXH3_64bits_reset(&state);
  produce([&](std::string_view piece) { XXH3_64bits_update(&state, piece.data(), piece.size()); });
  return XXH3_64bits_digest(&state);
}

}  // namespace pith
