#include "pith/base/version.h"

namespace pith {

std::string_view pith_version() { return PITH_VERSION; }

}  // namespace pith
