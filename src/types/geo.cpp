#include "pith/types/geo.h"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace pith {
namespace {

constexpr double kCells = 1U << kGeoLevels;

// Each mask keeps every other group of 2^i bits.
constexpr std::array<uint64_t, 6> kGroups = {0x5555555555555555, 0x3333333333333333,
                                             0x0f0f0f0f0f0f0f0f, 0x00ff00ff00ff00ff,
                                             0x0000ffff0000ffff, 0x00000000ffffffff};

uint64_t to_even_bits(uint64_t bits) {
  for (size_t i = kGroups.size() - 1; i-- > 0;) bits = (bits | bits << (1U << i)) & kGroups[i];
  return bits;
}

uint32_t from_even_bits(uint64_t bits) {
  bits &= kGroups[0];
  for (size_t i = 1; i < kGroups.size(); ++i) bits = (bits | bits >> (1U << (i - 1))) & kGroups[i];
  return static_cast<uint32_t>(bits);
}

uint32_t cell_of(double degrees, double limit) {
  return static_cast<uint32_t>((degrees + limit) / (2 * limit) * kCells);
}

double middle_of(uint32_t cell, double limit) {
  const auto edge = [&](uint32_t index) { return index / kCells * (2 * limit) - limit; };
  return std::clamp((edge(cell) + edge(cell + 1)) / 2, -limit, limit);
}

// ZADD can give a member any score. These are the hashes that Redis takes them for on x86-64.
uint64_t to_hash(double score) {
  if (score >= 0) return score < 0x1p64 ? static_cast<uint64_t>(score) : 0;
  return static_cast<uint64_t>(static_cast<int64_t>(std::max(score, -0x1p63)));
}

}  // namespace

uint64_t interleave(uint32_t column, uint32_t row) {
  return to_even_bits(column) << 1 | to_even_bits(row);
}

uint64_t geohash_of(GeoPoint point) {
  return interleave(cell_of(point.longitude, kMaxLongitude), cell_of(point.latitude, kMaxLatitude));
}

GeoPoint point_of(double score) {
  const uint64_t hash = to_hash(score);
  return {middle_of(from_even_bits(hash >> 1), kMaxLongitude),
          middle_of(from_even_bits(hash), kMaxLatitude)};
}

std::array<char, 11> geohash_text(GeoPoint point) {
  constexpr std::string_view kAlphabet = "0123456789bcdefghjkmnpqrstuvwxyz";
  const uint64_t hash =
      interleave(cell_of(point.longitude, kMaxLongitude), cell_of(point.latitude, 90));
  std::array<char, 11> text;
  for (size_t i = 0; i < 10; ++i) text[i] = kAlphabet[hash >> (2 * kGeoLevels - 5 * (i + 1)) & 31];
  text.back() = '0';  // Two bits are left for it, which Redis drops.
  return text;
}

double distance_between(GeoPoint from, GeoPoint to) {
  const double from_latitude = to_radians(from.latitude);
  const double to_latitude = to_radians(to.latitude);
  const double across = std::sin((to_radians(to.longitude) - to_radians(from.longitude)) / 2);
  if (across == 0) return kEarthRadius * std::abs(to_latitude - from_latitude);
  const double along = std::sin((to_latitude - from_latitude) / 2);
  const double haversine =
      along * along + std::cos(from_latitude) * std::cos(to_latitude) * across * across;
  return 2 * kEarthRadius * std::asin(std::sqrt(std::min(haversine, 1.0)));
}

}  // namespace pith
