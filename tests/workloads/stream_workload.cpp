#include "workloads/workload.h"

namespace pith::testing {

Workload stream_workload() { return {"stream", {"PING"}}; }

}  // namespace pith::testing
