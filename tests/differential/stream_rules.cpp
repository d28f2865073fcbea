#include "differential/rules.h"

namespace pith::testing {

Rules stream_rules() { return {}; }

}  // namespace pith::testing
