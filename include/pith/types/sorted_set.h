#pragma once

// A Sorted Set starts as a listpack inside its record, in ascending order:
//
//   member | score | member | score | ...
//
// A whole score is an integer entry, and any other is a word with the double's eight bytes. At the
// `zset-max-listpack-*` settings it becomes a LargeSortedSet, and as in Redis it never goes back.

#include <optional>
#include <span>
#include <string_view>

#include "pith/containers/element.h"
#include "pith/types/box.h"
#include "pith/types/large_sorted_set.h"
#include "pith/types/record.h"

namespace pith {

/// No score may be NaN, and no member that is passed in may point into the same Sorted Set.
class SortedSet {
 public:
  static constexpr Type kType = Type::kSortedSet;
  static constexpr bool kVanishesWhenEmpty = true;
  static constexpr Value kEmpty = {Encoding::kSortedSetListpack, ""};

  /// What put() may do.
  struct Policy {
    bool adds = true;
    bool raises = true;
    bool lowers = true;
    bool increments = false;  // The score is added to that of an existing member.
  };

  /// What put() did.
  enum class Outcome : uint8_t { kAdded, kChanged, kSame, kRefused, kNotANumber };
  struct Put {
    Outcome outcome;
    double score;
  };

  struct Ranked {
    size_t rank;
    double score;
  };

  /// A Sorted Set in the smallest encoding that holds `members`, which are distinct and sorted.
  static LooseValue from(const ScoredNames& members, TypeContext& context);

  SortedSet(Record record, TypeContext& context) : record_(record), context_(context) {}

  size_t size() const;
  bool empty() const { return size() == 0; }

  std::optional<double> score_of(std::string_view member) const;
  std::optional<Ranked> rank_of(std::string_view member) const;

  /// How many members have a lower score or, with `or_equal`, no higher one.
  size_t count_below(double score, bool or_equal) const;

  /// The same for names. Unless all scores are equal, the result is just some rank.
  size_t count_below(std::string_view name, bool or_equal) const;

  /// Like Redis, picks an encoding for a command that is about to put `count` members.
  void expect_puts(size_t count);

  /// Adds a member or changes its score.
  Put put(std::string_view member, double score, Policy policy);

  /// Returns whether `member` was there.
  bool erase(std::string_view member);

  /// Removes the `count` members from the rank `first` on, which must exist.
  void erase_ranks(size_t first, size_t count);

  /// Gives such members, with `backwards` from the last to the first.
  void visit(size_t first, size_t count, bool backwards, ScoredSink sink) const;

  /// Gives all members in ascending order.
  void for_each(FunctionRef<void(Element, double)> sink) const;

  /// Gives about `count` members from `cursor` on, and returns the next cursor, or zero at the end.
  /// A member that stays during a whole scan is given once.
  uint64_t scan(uint64_t cursor, size_t count, ScoredSink sink) const;

  /// Gives `count` random members. There must be one and, without repeats, that many.
  void sample(size_t count, bool with_repeats, FunctionRef<void(Element, double)> sink) const;

  /// Starts fetching what a lookup of `member` will read.
  Probe probe(std::string_view member) const {
    return is_large() ? large().probe(context_.names.hashed(member).hash) : Probe();
  }

  /// Calls `action(i)` for each i below `count`, overlapping the lookups of each `member(i)`.
  template <class Member, class Action>
  void for_each_of(size_t count, Member member, Action action) const {
    if (is_large()) {
      return for_each_probed(
          count, [&](size_t i) { return probe(member(i)); }, action);
    }
    for (size_t i = 0; i < count; ++i) action(i);
  }

  bool is_large() const { return record_.encoding() == Encoding::kSortedSetLarge; }

  /// About how many bytes a member takes.
  size_t average_member_size() const { return record_.footprint() / size(); }

 private:
  LargeSortedSet& large() const { return Box<LargeSortedSet>::open(record_.data()); }
  bool fits_listpack(size_t count, size_t member_size, size_t bytes) const;
  void make_large(const ScoredNames& members);
  void make_large();
  void insert(std::string_view member, double score);
  size_t listpack_place(std::string_view member, double score) const;

  Record record_;
  TypeContext& context_;
};

}  // namespace pith
