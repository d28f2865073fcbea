#include "workloads/workload.h"

namespace pith::testing {

Workload hyperloglog_workload() { return {"hyperloglog", {"PING"}}; }

}  // namespace pith::testing
