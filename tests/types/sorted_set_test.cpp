#include "pith/types/sorted_set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "pith/types/sorted_set_algebra.h"

#include "fixtures/leak_check.h"

namespace pith {
namespace {

using Scores = std::map<std::string, double>;
using Ranking = std::vector<std::pair<double, std::string>>;

Ranking ranking_of(const Scores& scores) {
  Ranking ranking;
  for (const auto& [name, score] : scores) ranking.emplace_back(score, name);
  std::sort(ranking.begin(), ranking.end());
  return ranking;
}

auto collector(Ranking& ranking) {
  return [&](std::string_view name, double score) { ranking.emplace_back(score, name); };
}

Ranking ranking_of(const SortedSet& set) {
  Ranking ranking;
  set.visit(0, set.size(), false, collector(ranking));
  return ranking;
}

Ranking ranking_of(const ScoredNames& members) {
  Ranking ranking;
  members.for_each(collector(ranking));
  return ranking;
}

// The parameter is how many different members there are.
class SortedSetTest : public ::testing::TestWithParam<uint64_t> {
 protected:
  std::string any_member() {
    const uint64_t id = random_.below(GetParam());
    if (id == 200) return std::string(9000, 'x');
    return (id % 3 == 0 ? "" : "m") + std::to_string(id);
  }
  double any_score() { return static_cast<double>(random_.below(200)) / 4 - 20; }

  LooseValue filled(Scores& model, size_t puts) {
    LooseValue value(SortedSet::kEmpty, context_);
    for (; puts > 0; --puts) {
      const std::string member = any_member();
      value.as<SortedSet>().put(member, model[member] = any_score(), {});
    }
    return value;
  }

  testing::LeakCheck leaks_;
  Settings settings_;
  TypeContext context_{settings_, "entropy"};
  Random random_{GetParam()};
};

TEST_P(SortedSetTest, FollowsAModel) {
  Scores model;
  LooseValue value = filled(model, 0);
  auto set = value.as<SortedSet>();
  for (int step = 1; step <= 20'000; ++step) {
    const std::string member = any_member();
    const double score = any_score();
    switch (random_.below(4)) {
      case 0: ASSERT_EQ(set.erase(member), model.erase(member) == 1); break;
      case 1:
        ASSERT_EQ(set.put(member, score, {.increments = true}).score, model[member] += score);
        break;
      default:
        ASSERT_EQ(set.put(member, score, {}).outcome == SortedSet::Outcome::kAdded,
                  model.insert_or_assign(member, score).second);
    }
    if (step % 1000 != 0) continue;
    const Ranking ranking = ranking_of(model);
    ASSERT_EQ(ranking_of(set), ranking);
    ASSERT_EQ(value.record().footprint(), leaks_.bytes());
    const size_t first = random_.below(ranking.size());
    ASSERT_EQ(set.rank_of(ranking[first].second).value().rank, first);
    const size_t count = random_.below(ranking.size() - first);
    set.erase_ranks(first, count);
    for (size_t i = first; i < first + count; ++i) {
      model.erase(ranking[i].second);
      ASSERT_FALSE(set.score_of(ranking[i].second));
    }
  }
  EXPECT_EQ(set.is_large(), GetParam() > 128);
}

TEST_P(SortedSetTest, ACopyOutlivesItsOriginal) {
  Scores model;
  std::optional<LooseValue> original = filled(model, GetParam());
  LooseValue copy = LooseValue::copy_of(original->record().value(), context_);
  original.reset();
  context_.reclaimer.finish();
  EXPECT_EQ(copy.record().footprint(), leaks_.bytes());
  EXPECT_EQ(ranking_of(copy.as<SortedSet>()), ranking_of(model));
  for (const auto& [name, score] : model) ASSERT_EQ(copy.as<SortedSet>().score_of(name), score);
}

TEST_P(SortedSetTest, ScansAndSamplesReachEveryMember) {
  Scores model;
  LooseValue value = filled(model, GetParam());
  const auto set = value.as<SortedSet>();
  Ranking scanned;
  for (uint64_t cursor = 0; (cursor = set.scan(cursor, 10, collector(scanned))) != 0;) {
  }
  std::sort(scanned.begin(), scanned.end());
  EXPECT_EQ(scanned, ranking_of(model));

  for (const bool with_repeats : {false, true}) {
    std::set<std::string> seen;
    set.sample(with_repeats ? 20 * model.size() : model.size() - 1, with_repeats,
               [&](Element member, double score) {
                 Digits digits;
                 ASSERT_EQ(model.at(*seen.emplace(member.text(digits)).first), score);
               });
    EXPECT_EQ(seen.size(), model.size() - (with_repeats ? 0 : 1));
  }
}

TEST_P(SortedSetTest, AlgebraFollowsAModel) {
  for (const size_t count : {2, 7}) {
    std::vector<Scores> models(count);
    std::vector<LooseValue> values;
    std::vector<WeightedSet> inputs;
    values.reserve(count);
    Scores sums;
    std::map<std::string, size_t> holders;
    for (Scores& model : models) {
      values.push_back(filled(model, values.empty() ? GetParam() : GetParam() / count));
      inputs.push_back({values.back().as<SortedSet>(), 2});
      for (const auto& [name, score] : model) {
        sums[name] += 2 * score;
        ++holders[name];
      }
    }
    const Names& names = context_.names;
    LooseValue all = SortedSet::from(unite_scored(inputs, Aggregate::kSum, names), context_);
    EXPECT_EQ(ranking_of(all.as<SortedSet>()), ranking_of(sums));
    std::erase_if(sums, [&](const auto& pair) { return holders[pair.first] < count; });
    EXPECT_EQ(ranking_of(intersect_scored(inputs, Aggregate::kSum, names)), ranking_of(sums));
    EXPECT_EQ(count_scored_intersection(inputs, 300, names), std::min<size_t>(sums.size(), 300));
    std::erase_if(models[0], [&](const auto& pair) { return holders[pair.first] > 1; });
    EXPECT_EQ(ranking_of(subtract_scored(inputs, names)), ranking_of(models[0]));
  }
}

INSTANTIATE_TEST_SUITE_P(Members, SortedSetTest, ::testing::Values(100, 400, 4000));

}  // namespace
}  // namespace pith
