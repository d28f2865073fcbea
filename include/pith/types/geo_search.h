#pragma once

#include <limits>
#include <vector>

#include "pith/types/geo.h"
#include "pith/types/sorted_set.h"

namespace pith {

/// A circle, or a box whose width is measured at each place's own latitude. Lengths are in metres.
struct GeoArea {
  GeoPoint center;
  bool is_box = false;
  double radius = 0;
  double width = 0;
  double height = 0;
};

struct GeoQuery {
  enum class Order : uint8_t { kNone, kNearestFirst, kFarthestFirst };

  GeoArea area;
  Order order = Order::kNone;

  /// At least 1. Unless `takes_any`, the places kept are the first in the order.
  size_t limit = std::numeric_limits<size_t>::max();
  bool takes_any = false;
};

struct GeoResult {
  struct Match {
    double distance;
    size_t index;  // Among `places`.
  };

  const ScoredNames::Item& place_of(const Match& match) const {
    return places.items()[match.index];
  }

  std::vector<Match> matches;

  /// These may be more than the matches.
  ScoredNames places;
};

/// Finds the places in an area. For the nearest few, the cost does not depend on the area's size.
GeoResult search_places(const SortedSet& set, const GeoQuery& query, const Names& names);

}  // namespace pith
