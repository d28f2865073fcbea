#include "workloads/workload.h"

namespace pith::testing {

Workload list_workload() { return {"list", {"PING"}}; }

}  // namespace pith::testing
