#pragma once

// What the files of Sorted Set and Geo commands share.

#include <string_view>

#include "pith/base/doubles.h"
#include "pith/commands/replies.h"
#include "pith/types/sorted_set.h"

namespace pith {

/// Each is at the end of the file of its name.
void add_sorted_set_range_commands(CommandTable& table);
void add_sorted_set_pop_commands(CommandTable& table);
void add_sorted_set_algebra_commands(CommandTable& table);
void add_geo_search_commands(CommandTable& table);

inline double to_double(std::string_view text, std::string_view problem = kNotAFloat) {
  const auto value = parse_double(text);
  if (!value) fail(problem);
  return *value;
}

/// A score or a coordinate: a double in RESP3, else a bulk string.
void reply_double(resp::Writer& reply, double value);

/// Starts an array of `count` members, and is the sink for them.
class MemberReplier {
 public:
  enum class Shape : uint8_t { kNames, kFlatPairs, kNestedPairs };

  MemberReplier(resp::Writer& reply, size_t count, Shape shape) : reply_(reply), shape_(shape) {
    reply.array(shape == Shape::kFlatPairs ? 2 * count : count);
  }

  /// In the shape that the protocol has for a range.
  static Shape usual_shape(const resp::Writer& reply, bool with_scores) {
    if (!with_scores) return Shape::kNames;
    return reply.protocol() == resp::Protocol::kResp2 ? Shape::kFlatPairs : Shape::kNestedPairs;
  }

  void operator()(std::string_view name, double score) const;

 private:
  resp::Writer& reply_;
  Shape shape_;
};

/// A Command::look_ahead for the member at `kIndex` or, if that is zero, at the end.
template <size_t kIndex>
Probe look_at_scored_member(Record record, Arguments arguments, TypeContext& context) {
  if (kIndex >= arguments.size()) return {};
  return SortedSet(record, context).probe(kIndex == 0 ? arguments.back() : arguments[kIndex]);
}

/// Takes keywords, in any order and as often as they come, and sets the flag of each.
void take_flags(Options& options, std::initializer_list<std::pair<std::string_view, bool*>> flags);

/// What ZADD and GEOADD do once their options are read. `words` has `width` words for each member,
/// of which the last is its name. `score_of` takes those words, and may fail.
void put_members(Call& call, Arguments words, size_t width, double (*score_of)(Arguments),
                 SortedSet::Policy policy, bool counts_changes);

/// Makes `key` hold distinct and sorted `members`, as store_result() does.
inline void store_members(Call& call, const Key& key, const ScoredNames& members, Event event) {
  store_result(call, key, SortedSet::from(members, call.types()), members.size(), event);
}

}  // namespace pith
