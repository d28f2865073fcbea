#pragma once

#include "pith/config/settings.h"

namespace pith {

/// Serves clients until SIGTERM, SIGINT or SHUTDOWN, and then ends the process. Throws, with a
/// message for the user, if it cannot start.
[[noreturn]] void serve(Settings settings);

}  // namespace pith
