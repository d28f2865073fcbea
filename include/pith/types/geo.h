#pragma once

// A place is a member of a Sorted Set whose score is a geohash. The map is a grid of 2^26 by 2^26
// cells, and the hash interleaves the bits of a cell's column (odd bits) and row (even bits). So
// every square of a coarser grid is one range of scores.

#include <array>
#include <cstdint>
#include <numbers>

namespace pith {

/// In degrees.
struct GeoPoint {
  double longitude = 0;
  double latitude = 0;
};

inline constexpr double kMaxLongitude = 180;
inline constexpr double kMaxLatitude = 85.05112878;  // Where the Web Mercator map ends.
inline constexpr unsigned kGeoLevels = 26;

/// In metres. Redis's figure, so that distances agree.
inline constexpr double kEarthRadius = 6372797.560856;

constexpr double to_radians(double degrees) { return degrees * (std::numbers::pi / 180); }

constexpr bool is_on_map(GeoPoint point) {
  return point.longitude >= -kMaxLongitude && point.longitude <= kMaxLongitude &&
         point.latitude >= -kMaxLatitude && point.latitude <= kMaxLatitude;
}

/// The hash of a cell in a grid of any size.
uint64_t interleave(uint32_t column, uint32_t row);

/// The score of a point on the map. On the eastern and northern edges it is 2^52 or more.
uint64_t geohash_of(GeoPoint point);

/// The middle of a score's cell. Any score gives some point on the map.
GeoPoint point_of(double score);

/// The standard base-32 geohash, whose map reaches the poles.
std::array<char, 11> geohash_text(GeoPoint point);

/// Along a great circle, in metres.
double distance_between(GeoPoint from, GeoPoint to);

}  // namespace pith
