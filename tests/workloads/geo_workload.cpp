#include <fmt/core.h>

#include "workloads/workload.h"

namespace pith::testing {
namespace {

// Mostly near `town`, and else anywhere up to `limit` or near it.
std::function<std::string(Random&)> degrees(double town, double limit) {
  return [=](Random& random) {
    const double unit = static_cast<double>(random.below(2'000'000)) / 1'000'000 - 1 + 1e-7;
    switch (random.below(8)) {
      case 0: return fmt::format("{:.7f}", unit * limit);
      case 1: return fmt::format("{:.7f}", (unit < 0 ? limit : -limit) + unit);
      case 2: return fmt::format("{:.7f}", town + unit * 3);
      default: return fmt::format("{:.7f}", town + unit / 20);
    }
  };
}

std::string any_place(Random& random) {
  if (random.below(300) == 0) return "a:place:with:a:name:" + std::string(60, 'n');
  return "shop:" + number_between(random, 0, random.below(2) == 0 ? 4 : 900);
}

}  // namespace

Workload geo_workload() {
  const std::string point = " $longitude $latitude ";
  const std::string unit = " < KM | KM | KM | M | FT | MI > ";
  const std::string radius = " $length" + unit;
  const std::string area = " < FROMMEMBER $place | FROMLONLAT" + point + "> < BYRADIUS" + radius +
                           "| BYBOX $length $length" + unit + "> ";
  const std::string order = " [ ASC | DESC ] [ COUNT $count [ ANY ] ] ";
  const std::string extras = " [ WITHCOORD ] [ WITHDIST ] [ WITHHASH ] ";
  return {
      "geo",
      {
          "GEOADD $key {" + point + "$place }",
          "GEOADD $key {" + point + "$place }",
          "GEOADD $key {" + point + "$place }",
          "GEOADD $key [ NX | XX ] [ CH ] {" + point + "$place }",
          "GEODIST $key $place $place [" + unit + "]",
          "< GEOPOS | GEOHASH > $key [ { $place } ]",
          "GEOSEARCH $key" + area + order + extras,
          "GEOSEARCH $key" + area + order + extras,
          "< GEORADIUS | GEORADIUS_RO > $key" + point + radius + extras + order,
          "< GEORADIUSBYMEMBER | GEORADIUSBYMEMBER_RO > $key $place" + radius + extras + order,
          "< GEOSEARCHSTORE $key $key" + area + order + "[ STOREDIST ] | < GEORADIUS $key" + point +
              "| GEORADIUSBYMEMBER $key $place >" + radius + order + "< STORE | STOREDIST > $key >",
      },
      {{"longitude", degrees(129.07, 180)},
       {"latitude", degrees(35.18, 70)},
       {"length", one_of({"0", "0.5", "2", "5", "20", "150", "400"})},
       {"place", any_place}}};
}

}  // namespace pith::testing
