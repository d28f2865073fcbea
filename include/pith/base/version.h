#pragma once

#include <string_view>

namespace pith {

/// The Redis release whose behaviour Pith follows. Clients parse it, so it is digits and dots.
inline constexpr std::string_view kRedisVersion = "8.8.0";

/// Pith's own release number.
std::string_view pith_version();

}  // namespace pith
