#pragma once

// What the files of Geo commands share.

#include "pith/commands/sorted_set_parts.h"
#include "pith/types/geo.h"

namespace pith {

/// Fails unless the point is on the map.
GeoPoint to_point(std::string_view longitude, std::string_view latitude);

/// How many metres a unit such as "km" has.
double to_unit(std::string_view text);

void reply_point(resp::Writer& reply, GeoPoint point);

inline void reply_distance(resp::Writer& reply, double distance) {
  DoubleDigits digits;
  reply.bulk(digits.with_four_decimals(distance));
}

}  // namespace pith
