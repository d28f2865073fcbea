#include "workloads/workload.h"

namespace pith::testing {

Workload sorted_set_workload() { return {"sorted_set", {"PING"}}; }

}  // namespace pith::testing
