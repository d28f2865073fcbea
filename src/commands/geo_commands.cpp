// Adding places and reading them by name.

#include "pith/commands/all_commands.h"
#include "pith/commands/geo_arguments.h"

namespace pith {
namespace {

void geoadd(Call& call) {
  bool nx = false;
  bool xx = false;
  bool counts_changes = false;
  Options options(call.from(2));
  take_flags(options, {{"nx", &nx}, {"xx", &xx}, {"ch", &counts_changes}});
  if (options.done() || options.left() % 3 != 0 || (nx && xx)) fail_syntax();
  const auto score_of = [](Arguments place) {
    return static_cast<double>(geohash_of(to_point(place[0], place[1])));
  };
  put_members(call, options.rest(), 3, score_of, {!xx, !nx, !nx}, counts_changes);
}
constexpr Command kGeoadd = {
    .name = "geoadd",
    .run = geoadd,
    .arity = -5,
    .flags = kWrite | kDenyOom,
    .keys = {key_at(1, kRW | kUpdate)},
    .syntax = "key [NX | XX] [CH] <longitude:float latitude:float member>...",
    .summary = "Adds places to a Sorted Set, or moves them.",
    .since = "3.2.0",
    .complexity = "O(log size) for each place",
    .look_ahead = look_at_scored_member<0>};

void geodist(Call& call) {
  if (call.size() > 5) fail_syntax();
  const double unit = call.size() == 5 ? to_unit(call[4]) : 1;
  const SortedSet set = call.read<SortedSet>(call.key()).or_empty();
  prefetch_group(set.is_large() ? 2 : 0, [&](size_t i) { return set.probe(call[2 + i]); });
  const auto from = set.score_of(call[2]);
  const auto to = set.score_of(call[3]);
  if (!from || !to) return call.reply.null();
  reply_distance(call.reply, distance_between(point_of(*from), point_of(*to)) / unit);
}
constexpr Command kGeodist = {.name = "geodist",
                              .run = geodist,
                              .arity = -4,
                              .flags = kReadOnly | kBrief,
                              .keys = {key_at(1, kRO | kAccess)},
                              .syntax = "key member1 member2 [M | KM | FT | MI]",
                              .summary = "Returns the distance between two places.",
                              .since = "3.2.0",
                              .look_ahead = look_at_scored_member<2>};

// `reply` takes the score of each member that the request names, if it has one.
template <class Reply>
void reply_for_each_place(Call& call, Reply reply) {
  const SortedSet set = call.read<SortedSet>(call.key()).or_empty();
  const Arguments members = call.from(2);
  call.reply.array(members.size());
  set.for_each_of(
      members.size(), [&](size_t i) { return members[i]; },
      [&](size_t i) { reply(set.score_of(members[i])); });
}

void geopos(Call& call) {
  reply_for_each_place(call, [&](std::optional<double> score) {
    score ? reply_point(call.reply, point_of(*score)) : call.reply.null_array();
  });
}

void geohash(Call& call) {
  reply_for_each_place(call, [&](std::optional<double> score) {
    score ? call.reply.bulk(bytes_of(geohash_text(point_of(*score)))) : call.reply.null();
  });
}

constexpr Command locating(std::string_view name, void (*run)(Call&), std::string_view summary) {
  return {.name = name,
          .run = run,
          .arity = -2,
          .flags = kReadOnly,
          .keys = {key_at(1, kRO | kAccess)},
          .syntax = "key [member...]",
          .summary = summary,
          .since = "3.2.0",
          .complexity = "O(members given)",
          .look_ahead = look_at_scored_member<2>};
}
constexpr Command kGeopos =
    locating("geopos", geopos, "Returns the longitudes and latitudes of places.");
constexpr Command kGeohash =
    locating("geohash", geohash, "Returns the standard geohash strings of places.");

}  // namespace

GeoPoint to_point(std::string_view longitude, std::string_view latitude) {
  const GeoPoint point = {to_double(longitude), to_double(latitude)};
  if (!is_on_map(point)) {
    fail("invalid longitude,latitude pair {:f},{:f}", point.longitude, point.latitude);
  }
  return point;
}

double to_unit(std::string_view text) {
  if (is_word(text, "m")) return 1;
  if (is_word(text, "km")) return 1000;
  if (is_word(text, "ft")) return 0.3048;
  if (is_word(text, "mi")) return 1609.34;
  fail("unsupported unit provided. please use M, KM, FT, MI");
}

void reply_point(resp::Writer& reply, GeoPoint point) {
  reply.array(2);
  reply_double(reply, point.longitude);
  reply_double(reply, point.latitude);
}

void add_geo_commands(CommandTable& table) {
  table.add(kGeoGroup, {kGeoadd, kGeodist, kGeopos, kGeohash});
  add_geo_search_commands(table);
}

}  // namespace pith
