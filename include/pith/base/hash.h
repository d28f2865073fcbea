#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "pith/base/function_ref.h"

namespace pith {

/// XXH3 keyed with a whole secret, so that clients cannot choose names that collide.
class Hasher {
 public:
  /// Derives the secret from `entropy`: secret_bytes() in a server, anything in a test.
  explicit Hasher(std::string_view entropy);

  uint64_t operator()(std::string_view bytes) const;

 private:
  alignas(64) std::array<char, 192> secret_;
};

/// Takes the consecutive pieces of a string.
using PieceSink = FunctionRef<void(std::string_view)>;

/// Plain XXH3, as DIGEST reports it.
uint64_t digest(std::string_view bytes);

/// The same, of the string that `produce` feeds to its sink.
uint64_t digest(FunctionRef<void(PieceSink)> produce);

}  // namespace pith
