#pragma once

// Unions, intersections and differences of Sorted Sets and Sets.

#include <span>
#include <variant>

#include "pith/types/set.h"
#include "pith/types/sorted_set.h"

namespace pith {

/// One input. Every member of a Set has the score 1.
struct WeightedSet {
  std::variant<SortedSet, Set> members;
  double weight = 1;
};

/// How the weighted scores of one member are combined. kCount adds up the weights alone.
enum class Aggregate : uint8_t { kSum, kMin, kMax, kCount };

/// There must be at least one input, and the results are sorted.
ScoredNames unite_scored(std::span<const WeightedSet> inputs, Aggregate aggregate,
                         const Names& names);
ScoredNames intersect_scored(std::span<const WeightedSet> inputs, Aggregate aggregate,
                             const Names& names);

/// The members that only the first input has, with their scores there.
ScoredNames subtract_scored(std::span<const WeightedSet> inputs, const Names& names);

/// The size of the intersection, or `limit` if that is less.
size_t count_scored_intersection(std::span<const WeightedSet> inputs, size_t limit,
                                 const Names& names);

}  // namespace pith
