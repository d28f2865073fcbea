#include "workloads/workload.h"

namespace pith::testing {

Workload hash_workload() { return {"hash", {"PING"}}; }

}  // namespace pith::testing
