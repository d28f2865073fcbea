#include "pith/types/value.h"

namespace pith {

constinit const EncodingTraits kLargeListTraits = {"quicklist"};

}  // namespace pith
