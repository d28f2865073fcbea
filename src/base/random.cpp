#include "pith/base/random.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace pith {

std::string secret_bytes(size_t size) {
  std::string bytes(size, '\0');
  if (getentropy(bytes.data(), size) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return bytes;
}

}  // namespace pith
