// A search walks the squares of the geohash grid as a quadtree. A square is a range of ranks, so
// its number of places is known before any is read: a crowded square is split, and one that cannot
// reach the area is dropped. For the nearest few, the nearest square always comes next, and the
// area shrinks to the farthest match that is kept.

#include "pith/types/geo_search.h"

#include <algorithm>
#include <cmath>

namespace pith {
namespace {

using Match = GeoResult::Match;
using Order = GeoQuery::Order;

// Reading this many places costs about as much as splitting their square.
constexpr size_t kWorthSplitting = 24;

// Bounds are widened by this many degrees, about 0.1 mm, so that rounding never drops a place.
constexpr double kSlack = 1e-9;

// Scores on the map's eastern and northern edges lie past all squares.
constexpr double kEdgeScores = 0x1p52;
constexpr double kEndOfScores = 0x1p54;

constexpr double to_degrees(double radians) { return radians * (180 / std::numbers::pi); }

// It grows with the angle up to half a turn, and is cheaper to bound than a distance.
double haversine(double radians) {
  const double sine = std::sin(std::min(radians, std::numbers::pi) / 2);
  return sine * sine;
}

// How many degrees an area reaches from its center. Half a turn of longitude is all the way round.
GeoPoint reach_of(const GeoArea& area) {
  const double north = (area.is_box ? area.height / 2 : area.radius) / kEarthRadius;
  const double latitude = to_radians(std::abs(area.center.latitude));
  double east = std::numbers::pi;
  if (area.is_box) {
    const double sine = std::sqrt(haversine(area.width / 2 / kEarthRadius)) /
                        std::cos(std::min(latitude + north, to_radians(kMaxLatitude)));
    if (sine < 1) east = 2 * std::asin(sine);
  } else if (latitude + north < std::numbers::pi / 2) {
    east = std::asin(std::min(std::sin(north) / std::cos(latitude), 1.0));
  }
  return {to_degrees(east) + kSlack, std::min(to_degrees(north), 180.0) + kSlack};
}

struct Square {
  // The first score after that many of its quarters.
  double score_at(uint64_t quarters) const {
    const uint64_t cells = uint64_t{1} << 2 * (kGeoLevels - level);
    const uint64_t hash = interleave(column, row) * cells + quarters * cells / 4;
    return static_cast<double>(hash);
  }

  unsigned level = 0;
  uint32_t column = 0;
  uint32_t row = 0;
  size_t first = 0;  // The ranks of its places.
  size_t end = 0;
  double nearest = 0;  // No place in it has a lower haversine.
};

class Search {
 public:
  Search(const SortedSet& set, const GeoQuery& query, const Names& names)
      : set_(set),
        query_(query),
        area_(query.area),
        reach_(reach_of(area_)),
        center_cosine_(std::cos(to_radians(area_.center.latitude))),
        keeps_nearest_(query.order == Order::kNearestFirst && !query.takes_any &&
                       query.limit < set.size()),
        horizon_(area_.is_box ? 1 : haversine(area_.radius / kEarthRadius)),
        box_horizon_(area_.is_box ? haversine(area_.width / 2 / kEarthRadius) : 1),
        result_{{}, ScoredNames(names)} {}

  GeoResult run() && {
    if (set_.is_large() && set_.size() > kWorthSplitting) {
      walk_squares();
      const size_t first = set_.count_below(kEdgeScores, false);
      if (first < set_.size()) read(first, set_.count_below(kEndOfScores, false));
    } else {
      read(set_.count_below(0, false), set_.count_below(kEndOfScores, false));
    }
    put_in_order();
    return std::move(result_);
  }

 private:
  static bool is_nearer(const Match& a, const Match& b) {
    return a.distance != b.distance ? a.distance < b.distance : a.index < b.index;
  }

  // The square that comes last in this order is taken next.
  auto square_order() const {
    return [by_distance = keeps_nearest_ || query_.takes_any](const Square& a, const Square& b) {
      return by_distance ? a.nearest > b.nearest : a.first > b.first;
    };
  }

  bool is_full() const { return result_.matches.size() >= query_.limit; }

  void walk_squares() {
    squares_.reserve(32);
    add_covering_squares();
    while (!squares_.empty() && !(query_.takes_any && is_full())) {
      std::pop_heap(squares_.begin(), squares_.end(), square_order());
      const Square square = squares_.back();
      squares_.pop_back();
      if (square.nearest > horizon_) return;
      const bool splits = square.end - square.first > kWorthSplitting && square.level < kGeoLevels;
      splits ? split(square) : read(square.first, square.end);
    }
  }

  // Starts with the finest grid in which two squares by two cover the area.
  void add_covering_squares() {
    const double share = std::max(reach_.longitude / kMaxLongitude, reach_.latitude / kMaxLatitude);
    const auto level =
        static_cast<unsigned>(std::clamp<int>(-std::ilogb(share) - 1, 0, kGeoLevels));
    const int64_t count = int64_t{1} << level;
    const auto index = [&](double degrees, double limit) {
      return static_cast<int64_t>(
          std::floor((degrees + limit) / (2 * limit) * static_cast<double>(count)));
    };
    const auto [longitude, latitude] = area_.center;
    const int64_t west = index(longitude - reach_.longitude, kMaxLongitude);
    const int64_t east =
        std::min(index(longitude + reach_.longitude, kMaxLongitude), west + count - 1);
    const int64_t south = std::max<int64_t>(index(latitude - reach_.latitude, kMaxLatitude), 0);
    const int64_t north = std::min(index(latitude + reach_.latitude, kMaxLatitude), count - 1);
    for (int64_t column = west; column <= east; ++column) {
      for (int64_t row = south; row <= north; ++row) {
        // Columns wrap around at the date line.
        Square square = {level, static_cast<uint32_t>(column & (count - 1)),
                         static_cast<uint32_t>(row)};
        if (!measure(square)) continue;
        square.first = set_.count_below(square.score_at(0), false);
        square.end = set_.count_below(square.score_at(4), false);
        add(square);
      }
    }
  }

  void split(const Square& square) {
    std::array<std::optional<size_t>, 5> ranks = {square.first, {}, {}, {}, square.end};
    const auto rank_at = [&](uint32_t quarters) {
      std::optional<size_t>& rank = ranks[quarters];
      if (!rank) rank = set_.count_below(square.score_at(quarters), false);
      return *rank;
    };
    for (uint32_t i = 0; i < 4; ++i) {
      Square part = {square.level + 1, 2 * square.column + i / 2, 2 * square.row + i % 2};
      if (!measure(part)) continue;
      part.first = rank_at(i);
      part.end = rank_at(i + 1);
      add(part);
    }
  }

  void add(const Square& square) {
    if (square.first == square.end) return;
    squares_.push_back(square);
    std::push_heap(squares_.begin(), squares_.end(), square_order());
  }

  // Sets how near the square comes, and returns whether it may hold a match.
  bool measure(Square& square) const {
    const double share = 1.0 / (1U << square.level);
    const double half_width = kMaxLongitude * share;
    const double half_height = kMaxLatitude * share;
    const GeoPoint middle = {(2.0 * square.column + 1) * half_width - kMaxLongitude,
                             (2.0 * square.row + 1) * half_height - kMaxLatitude};
    const GeoPoint offset = offset_of(middle);
    const double east = std::max(offset.longitude - half_width - kSlack, 0.0);
    const double north = std::max(offset.latitude - half_height - kSlack, 0.0);
    if (east > reach_.longitude || north > reach_.latitude) return false;
    const double least_cosine = std::cos(to_radians(std::abs(middle.latitude) + half_height));
    const double across = least_cosine * haversine(to_radians(east));
    square.nearest = haversine(to_radians(north)) + center_cosine_ * across;
    return square.nearest <= horizon_ && least_cosine * across <= box_horizon_;
  }

  // How far a point is from the center in each direction, the shorter way round.
  GeoPoint offset_of(GeoPoint point) const {
    const double east = std::abs(point.longitude - area_.center.longitude);
    return {std::min(east, 360 - east), std::abs(point.latitude - area_.center.latitude)};
  }

  std::optional<double> distance_if_within(GeoPoint point) const {
    const GeoPoint offset = offset_of(point);
    if (offset.longitude > reach_.longitude || offset.latitude > reach_.latitude)
      return std::nullopt;
    const GeoPoint center = area_.center;
    if (area_.is_box &&
        (distance_between({center.longitude, point.latitude}, center) > area_.height / 2 ||
         distance_between(point, {center.longitude, point.latitude}) > area_.width / 2)) {
      return std::nullopt;
    }
    const double distance = distance_between(center, point);
    return area_.is_box || distance <= area_.radius ? std::optional(distance) : std::nullopt;
  }

  void read(size_t first, size_t end) {
    // Many places may share one cell, so ANY looks up from time to time.
    constexpr size_t kStride = 256;
    for (; first < end && !(query_.takes_any && is_full()); first += kStride) {
      set_.visit(first, std::min(kStride, end - first), false,
                 [&](std::string_view name, double score) { consider(name, score); });
    }
  }

  // While it keeps the nearest, the matches are a heap with the farthest on top.
  void consider(std::string_view name, double score) {
    if (query_.takes_any && is_full()) return;
    const auto distance = distance_if_within(point_of(score));
    if (!distance) return;
    std::vector<Match>& matches = result_.matches;
    if (keeps_nearest_ && is_full()) {
      if (*distance >= matches.front().distance) return;
      std::pop_heap(matches.begin(), matches.end(), is_nearer);
      matches.pop_back();
    }
    if (matches.capacity() == 0) {
      matches.reserve(16);
      result_.places.reserve(16);
    }
    matches.push_back({*distance, result_.places.size()});
    result_.places.add(name, score);
    if (!keeps_nearest_) return;
    std::push_heap(matches.begin(), matches.end(), is_nearer);
    if (is_full()) horizon_ = haversine(matches.front().distance / kEarthRadius);
  }

  void put_in_order() {
    if (query_.order == Order::kNone) return;
    std::vector<Match>& matches = result_.matches;
    const auto comes_first = [nearest = query_.order == Order::kNearestFirst](const Match& a,
                                                                              const Match& b) {
      return nearest ? is_nearer(a, b) : is_nearer(b, a);
    };
    if (matches.size() > query_.limit) {
      const auto end = matches.begin() + static_cast<ptrdiff_t>(query_.limit);
      std::nth_element(matches.begin(), end, matches.end(), comes_first);
      matches.erase(end, matches.end());
    }
    std::sort(matches.begin(), matches.end(), comes_first);
  }

  const SortedSet& set_;
  const GeoQuery& query_;
  const GeoArea& area_;
  const GeoPoint reach_;
  const double center_cosine_;
  const bool keeps_nearest_;
  double horizon_;            // No match has a higher haversine.
  const double box_horizon_;  // The same for the way east or west.
  std::vector<Square> squares_;
  GeoResult result_;
};

}  // namespace

GeoResult search_places(const SortedSet& set, const GeoQuery& query, const Names& names) {
  return Search(set, query, names).run();
}

}  // namespace pith
