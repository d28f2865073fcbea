#pragma once

#include <span>
#include <string>

#include "pith/config/settings.h"

namespace pith {

/// Reads `[file] [--name value ...]`: the file, or standard input for "-", and then the flags,
/// which override it. Throws a ConfigError that names the file and line, or the flag, and the
/// cause.
Settings load_settings(std::span<const std::string> arguments);

}  // namespace pith
