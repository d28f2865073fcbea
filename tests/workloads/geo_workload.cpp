#include "workloads/workload.h"

namespace pith::testing {

Workload geo_workload() { return {"geo", {"PING"}}; }

}  // namespace pith::testing
