#include "fixtures/local_server.h"

namespace pith::testing {
namespace {

using GeoCommands = CommandTest;

// The figures are Redis 8.8's.
TEST_F(GeoCommands, GiveRedisScoresAndDistances) {
  expect(R"(
      GEOADD g 13.361389 38.115556 P 15.087269 37.502669 C => 2
      GEOADD g 1 1 x 1 86 y => -ERR invalid longitude,latitude pair 1.000000,86.000000
      ZSCORE g P => "3479099956230698"
      GEOPOS g P x => [["13.361389338970184", "38.1155563954963"], nil]
      GEOHASH g P => ["sqc8b49rny0"]
      GEODIST g P C => "166274.1516"
      GEORADIUS g 15 37 200 km WITHDIST DESC => [["P", "190.4424"], ["C", "56.4413"]]
      GEOSEARCH g FROMLONLAT 15 37 BYBOX 400 400 km COUNT 1 => ["C"]
      GEOSEARCHSTORE d g FROMMEMBER P BYRADIUS 500 km STOREDIST => 2
      ZSCORE d C => "166.27415156960032"
      GEORADIUS g 0 0 1 km STORE d => 0
      EXISTS d => 0)");
}

TEST_F(GeoCommands, SearchAcrossTheDateLineAndThePole) {
  expect(R"(
      GEOADD g 179.99 0 west 180 0 on -179.98 0 east 10 85 near -170 85 beyond => 5
      GEOSEARCH g FROMMEMBER west BYRADIUS 5 km ASC => ["west", "on", "east"]
      GEOSEARCH g FROMMEMBER near BYRADIUS 1200 km ASC => ["near", "beyond"])");
}

}  // namespace
}  // namespace pith::testing
