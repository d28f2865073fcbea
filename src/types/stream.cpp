#include "pith/types/value.h"

namespace pith {

constinit const EncodingTraits kStreamTraits = {"stream"};

}  // namespace pith
