#include "pith/types/sorted_set.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "pith/base/doubles.h"
#include "pith/base/sampling.h"
#include "pith/containers/listpack.h"

namespace pith {
namespace {

// The most that a listpack needs for a member besides its name.
constexpr size_t kPairOverhead = 16;

// The result may point to `score`. Scores are never searched for, so it does no harm if its bytes
// spell an integer.
Element to_element(const double& score) {
  const auto whole = as_whole_number(score);
  return whole ? Element::of(*whole) : Element::of_word(bytes_of(score));
}

// The members of a listpack, each named by its offset.
class Pairs : public Listpack {
 public:
  using Listpack::Listpack;

  size_t after(size_t offset) const { return next(next(offset)); }
  size_t at_rank(size_t rank) const { return skip(begin(), 2 * rank); }
  std::optional<size_t> find_member(std::string_view name) const {
    return find(Element::parse(name), 2);
  }

  double score(size_t offset) const {
    const Element element = at(next(offset));
    return element.is_integer() ? static_cast<double>(element.integer())
                                : load<double>(element.word().data());
  }

  int compare_name(size_t offset, std::string_view name) const {
    Digits digits;
    return at(offset).text(digits).compare(name);
  }

  void give(size_t offset, ScoredSink sink) const {
    Digits digits;
    sink(at(offset).text(digits), score(offset));
  }

  template <class Predicate>
  size_t count_leading(Predicate holds) const {
    size_t count = 0;
    for (size_t offset = begin(); offset < end() && holds(offset); offset = after(offset)) ++count;
    return count;
  }

  std::vector<size_t> offsets(size_t first, size_t count) const {
    std::vector<size_t> result(count);
    for (size_t offset = at_rank(first); size_t & place : result) {
      place = std::exchange(offset, after(offset));
    }
    return result;
  }
};

SortedSet::Put decide(double old_score, double score, SortedSet::Policy policy) {
  using Outcome = SortedSet::Outcome;
  if (!policy.raises && !policy.lowers) return {Outcome::kRefused, old_score};
  if (policy.increments) score += old_score;
  if (std::isnan(score)) return {Outcome::kNotANumber, old_score};
  if ((!policy.raises && score >= old_score) || (!policy.lowers && score <= old_score)) {
    return {Outcome::kRefused, old_score};
  }
  return {score == old_score ? Outcome::kSame : Outcome::kChanged, score};
}

}  // namespace

LooseValue SortedSet::from(const ScoredNames& members, TypeContext& context) {
  LooseValue result(kEmpty, context);
  auto set = result.as<SortedSet>();
  size_t bytes = 0;
  const auto fits = [&](const ScoredNames::Item& item) {
    const size_t length = members.name_of(item).size();
    bytes += length + kPairOverhead;
    return set.fits_listpack(members.size(), length, bytes);
  };
  if (!std::all_of(members.items().begin(), members.items().end(), fits)) {
    set.make_large(members);
    return result;
  }
  char* const start = set.record_.splice(0, 0, Listpack::kHeaderSize + bytes);
  store(start, static_cast<uint16_t>(2 * members.size()));
  char* end = start + Listpack::kHeaderSize;
  members.for_each([&](std::string_view name, double score) {
    end =
        Listpack::write_entry(Listpack::write_entry(end, Element::parse(name)), to_element(score));
  });
  const auto used = static_cast<size_t>(end - start);
  set.record_.splice(used, Listpack::kHeaderSize + bytes - used, 0);
  return result;
}

bool SortedSet::fits_listpack(size_t count, size_t member_size, size_t bytes) const {
  const Settings& settings = context_.settings;
  return count <= static_cast<size_t>(settings.zset_max_listpack_entries) &&
         member_size <= static_cast<size_t>(settings.zset_max_listpack_value) &&
         count <= Listpack::kMaxSize / 2 && bytes + Listpack::kHeaderSize < Record::kMaxPayload;
}

void SortedSet::make_large(const ScoredNames& members) {
  record_.assign(
      {Encoding::kSortedSetLarge, Box(LargeSortedSet(context_.names, members)).payload()});
}

void SortedSet::make_large() {
  ScoredNames members(context_.names);
  visit(0, size(), false, [&](std::string_view name, double score) { members.add(name, score); });
  make_large(members);
}

void SortedSet::expect_puts(size_t count) {
  if (!is_large() && !fits_listpack(count, 0, 0)) make_large();
}

size_t SortedSet::size() const {
  return is_large() ? large().size() : Listpack(record_.bytes()).size() / 2;
}

std::optional<double> SortedSet::score_of(std::string_view member) const {
  if (is_large()) {
    const Ref block = large().find(context_.names.hashed(member));
    return block != Ref::kNull ? std::optional(score_in(block)) : std::nullopt;
  }
  const Pairs pairs(record_.bytes());
  const auto offset = pairs.find_member(member);
  return offset ? std::optional(pairs.score(*offset)) : std::nullopt;
}

std::optional<SortedSet::Ranked> SortedSet::rank_of(std::string_view member) const {
  if (is_large()) {
    const Ref block = large().find(context_.names.hashed(member));
    if (block == Ref::kNull) return std::nullopt;
    return Ranked{large().order().rank_of(block), score_in(block)};
  }
  const Pairs pairs(record_.bytes());
  const auto offset = pairs.find_member(member);
  if (!offset) return std::nullopt;
  return Ranked{pairs.count_leading([&](size_t at) { return at < *offset; }), pairs.score(*offset)};
}

size_t SortedSet::count_below(double score, bool or_equal) const {
  if (is_large()) return large().order().count_below(score, or_equal);
  const Pairs pairs(record_.bytes());
  return pairs.count_leading(
      [&](size_t at) { return or_equal ? pairs.score(at) <= score : pairs.score(at) < score; });
}

size_t SortedSet::count_below(std::string_view name, bool or_equal) const {
  if (is_large()) return large().order().count_below(name, or_equal);
  const Pairs pairs(record_.bytes());
  return pairs.count_leading(
      [&](size_t at) { return pairs.compare_name(at, name) < (or_equal ? 1 : 0); });
}

// The offset of the first member that does not come before this one.
size_t SortedSet::listpack_place(std::string_view member, double score) const {
  const Pairs pairs(record_.bytes());
  size_t offset = pairs.begin();
  for (; offset < pairs.end(); offset = pairs.after(offset)) {
    const double other = pairs.score(offset);
    if (other > score || (other == score && pairs.compare_name(offset, member) >= 0)) break;
  }
  return offset;
}

void SortedSet::insert(std::string_view member, double score) {
  const size_t bytes = record_.bytes().size() + member.size() + kPairOverhead;
  if (fits_listpack(size() + 1, member.size(), bytes)) {
    return Listpack::replace(record_, listpack_place(member, score), 0,
                             {Element::parse(member), to_element(score)});
  }
  make_large();
  large().insert(context_.names.hashed(member), score);
}

SortedSet::Put SortedSet::put(std::string_view member, double score, Policy policy) {
  if (is_large()) {
    LargeSortedSet& set = large();
    const HashedName name = context_.names.hashed(member);
    if (const Ref block = set.find(name); block != Ref::kNull) {
      const Put result = decide(score_in(block), score, policy);
      if (result.outcome == Outcome::kChanged) set.set_score(block, result.score);
      return result;
    }
    if (policy.adds) set.insert(name, score);
  } else if (const Pairs pairs(record_.bytes()); const auto offset = pairs.find_member(member)) {
    const Put result = decide(pairs.score(*offset), score, policy);
    if (result.outcome != Outcome::kChanged) return result;
    const size_t place = listpack_place(member, result.score);
    const size_t after = pairs.after(*offset);
    if (place == *offset || place == after) {
      Listpack::replace(record_, pairs.next(*offset), 1, {to_element(result.score)});
    } else {
      Listpack::replace(record_, *offset, 2, {});
      Listpack::replace(record_, place < *offset ? place : place - (after - *offset), 0,
                        {Element::parse(member), to_element(result.score)});
    }
    return result;
  } else if (policy.adds) {
    insert(member, score);
  }
  return {policy.adds ? Outcome::kAdded : Outcome::kRefused, score};
}

bool SortedSet::erase(std::string_view member) {
  if (is_large()) return large().erase(context_.names.hashed(member));
  const auto offset = Pairs(record_.bytes()).find_member(member);
  if (offset) Listpack::replace(record_, *offset, 2, {});
  return offset.has_value();
}

void SortedSet::erase_ranks(size_t first, size_t count) {
  if (count == size()) {
    // This frees a large one in the background.
    record_.destroy_value(context_);
    return record_.assign(kEmpty);
  }
  if (is_large()) return large().erase_ranks(first, count);
  Listpack::replace(record_, Pairs(record_.bytes()).at_rank(first), 2 * count, {});
}

void SortedSet::visit(size_t first, size_t count, bool backwards, ScoredSink sink) const {
  if (is_large()) return large().visit(first, count, backwards, sink);
  const Pairs pairs(record_.bytes());
  if (backwards && count > 1) {
    const std::vector<size_t> offsets = pairs.offsets(first, count);
    while (count > 0) pairs.give(offsets[--count], sink);
    return;
  }
  for (size_t offset = pairs.at_rank(first); count > 0; --count, offset = pairs.after(offset)) {
    pairs.give(offset, sink);
  }
}

void SortedSet::for_each(FunctionRef<void(Element, double)> sink) const {
  visit(0, size(), false,
        [&](std::string_view name, double score) { sink(Element::parse(name), score); });
}

uint64_t SortedSet::scan(uint64_t cursor, size_t count, ScoredSink sink) const {
  if (is_large()) return large().scan(cursor, count, sink);
  visit(0, size(), false, sink);
  return 0;
}

void SortedSet::sample(size_t count, bool with_repeats,
                       FunctionRef<void(Element, double)> sink) const {
  const auto give = [&](std::string_view name, double score) { sink(Element::parse(name), score); };
  if (count == 1) return visit(context_.random.below(size()), 1, false, give);
  if (count == size() && !with_repeats) return for_each(sink);
  if (is_large()) {
    // With repeats the count is the client's, so the ranks are drawn a few at a time.
    constexpr size_t kMostAtOnce = 1024;
    while (count > 0) {
      const size_t part = with_repeats ? std::min(count, kMostAtOnce) : count;
      large().visit_each(sample_ranks(size(), part, with_repeats, context_.random), give);
      count -= part;
    }
    return;
  }
  const Pairs pairs(record_.bytes());
  std::vector<size_t> offsets = pairs.offsets(0, size());
  for (; count > 0; --count) {
    size_t& offset = offsets[context_.random.below(offsets.size())];
    sink(pairs.at(offset), pairs.score(offset));
    if (with_repeats) continue;
    offset = offsets.back();
    offsets.pop_back();
  }
}

}  // namespace pith
