#include "pith/types/geo_search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "fixtures/leak_check.h"

namespace pith {
namespace {

using Order = GeoQuery::Order;

struct Region {
  const char* name;
  GeoPoint middle;
  double degrees;
};

class GeoSearchTest : public ::testing::TestWithParam<Region> {
 protected:
  double fraction() { return static_cast<double>(random_.next() >> 11) * 0x1p-53; }

  GeoPoint any_point() {
    const auto [name, middle, degrees] = GetParam();
    const double longitude = middle.longitude + (2 * fraction() - 1) * degrees;
    const double latitude = middle.latitude + (2 * fraction() - 1) * std::min(degrees, 86.0);
    return {std::remainder(longitude, 360), std::clamp(latitude, -kMaxLatitude, kMaxLatitude)};
  }

  double any_length() { return GetParam().degrees * 250'000 * std::pow(fraction(), 3); }

  testing::LeakCheck leaks_;
  Settings settings_;
  TypeContext context_{settings_, "entropy"};
  Random random_{1};
};

std::vector<double> distances_within(const GeoArea& area, const std::vector<GeoPoint>& points) {
  std::vector<double> distances;
  for (const GeoPoint point : points) {
    const GeoPoint corner = {area.center.longitude, point.latitude};
    const double distance = distance_between(area.center, point);
    if (area.is_box ? distance_between(corner, area.center) <= area.height / 2 &&
                          distance_between(corner, point) <= area.width / 2
                    : distance <= area.radius) {
      distances.push_back(distance);
    }
  }
  std::sort(distances.begin(), distances.end());
  return distances;
}

TEST_P(GeoSearchTest, FindsWhatMeasuringEveryPlaceFinds) {
  LooseValue value(SortedSet::kEmpty, context_);
  auto set = value.as<SortedSet>();
  std::vector<GeoPoint> points;
  for (int i = 0; i < 2000; ++i) {
    const auto score = static_cast<double>(geohash_of(i < 40 ? GetParam().middle : any_point()));
    set.put(std::to_string(i), score, {});
    points.push_back(point_of(score));
  }
  for (int i = 0; i < 300; ++i) {
    GeoQuery query = {{i % 7 == 0 ? points[i] : any_point(), i % 2 == 0,
                       i % 5 == 0 ? 0 : any_length(), any_length(), any_length()},
                      static_cast<Order>(random_.below(3))};
    query.takes_any = random_.below(6) == 0;
    if (query.takes_any || (query.order != Order::kNone && random_.below(3) > 0)) {
      query.limit = 1 + random_.below(30);
    }
    std::vector<double> found;
    for (const auto& match : search_places(set, query, context_.names).matches) {
      found.push_back(match.distance);
    }
    std::vector<double> expected = distances_within(query.area, points);
    ASSERT_EQ(found.size(), std::min(expected.size(), query.limit)) << i;
    if (query.order == Order::kNone || query.takes_any) {
      std::sort(found.begin(), found.end());
      ASSERT_TRUE(std::includes(expected.begin(), expected.end(), found.begin(), found.end())) << i;
      continue;
    }
    if (query.order == Order::kFarthestFirst) std::reverse(expected.begin(), expected.end());
    expected.resize(found.size());
    ASSERT_EQ(found, expected) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Regions, GeoSearchTest,
    ::testing::Values(Region{"Room", {2.35, 48.85}, 0.0001}, Region{"City", {129.07, 35.18}, 0.1},
                      Region{"Origin", {0, 0}, 1}, Region{"DateLine", {180, -17}, 2},
                      Region{"Arctic", {-170, 84}, 12}, Region{"World", {0, 0}, 180}),
    [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace pith
