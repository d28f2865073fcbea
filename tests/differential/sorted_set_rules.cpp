#include "differential/rules.h"

namespace pith::testing {

Rules sorted_set_rules() { return {}; }

}  // namespace pith::testing
