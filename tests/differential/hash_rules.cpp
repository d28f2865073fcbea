#include "differential/rules.h"

namespace pith::testing {

Rules hash_rules() { return {}; }

}  // namespace pith::testing
