#include "pith/types/value.h"

namespace pith {

constinit const EncodingTraits kLargeSortedSetTraits = {"skiplist"};

}  // namespace pith
