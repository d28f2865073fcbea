#include "pith/containers/integer_set.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "pith/base/random.h"
#include "pith/containers/window_combiner.h"

#include "fixtures/leak_check.h"

namespace pith {
namespace {

using Values = std::vector<uint64_t>;

// Bits, arrays of each width, and both ends of the range.
uint64_t any_value(Random& random) {
  switch (random.below(6)) {
    case 0: return kWindowSize + random.below(6000);
    case 1: return random.below(40 * kWindowSize);
    case 2: return random.below(3000) * 1'000'003;
    case 3: return Random(random.below(3000)).next();
    case 4: return ~random.below(200);
    default: return kWindowSize + random.below(kWindowSize) / 16 * 16;
  }
}

Values values_of(const IntegerSet& set, uint64_t first = 0) {
  Values values;
  set.visit(first, [&](uint64_t value) {
    values.push_back(value);
    return true;
  });
  return values;
}

void expect_same(const IntegerSet& set, const std::set<uint64_t>& model, Random& random) {
  const Values values(model.begin(), model.end());
  ASSERT_EQ(set.size(), values.size());
  ASSERT_EQ(values_of(set.clone()), values);
  for (int i = 0; i < 200; ++i) {
    const uint64_t value = any_value(random);
    const auto place = std::lower_bound(values.begin(), values.end(), value);
    ASSERT_EQ(set.rank(value), place - values.begin());
    ASSERT_TRUE(place == values.end() || set.at(set.rank(value)) == *place);
    ASSERT_TRUE(i > 3 || values_of(set, value) == Values(place, values.end()));
  }
}

TEST(IntegerSet, AgreesWithAModel) {
  const testing::LeakCheck leaks;
  Random random(1);
  IntegerSet set;
  std::set<uint64_t> model;
  for (const uint64_t insert_share : {10, 9, 5, 1, 0, 0, 8}) {
    for (int step = 0; step < 20000; ++step) {
      const uint64_t value = any_value(random);
      ASSERT_EQ(set.contains(value), model.contains(value));
      if (random.below(10) < insert_share) {
        ASSERT_EQ(set.insert(value), model.insert(value).second);
      } else {
        ASSERT_EQ(set.erase(value), model.erase(value) == 1);
      }
    }
    expect_same(set, model, random);
    ASSERT_EQ(set.footprint(), leaks.bytes());
  }
  for (const uint64_t value : model) ASSERT_TRUE(set.erase(value));
  EXPECT_EQ(set.footprint(), 0);
}

TEST(IntegerSet, AWindowCanBeReplacedWhole) {
  Random random(2);
  IntegerSet set;
  std::set<uint64_t> model;
  for (int round = 0; round < 60; ++round) {
    for (int i = 0; i < 100; ++i) set.insert(*model.insert(any_value(random)).first);
    const uint64_t base = window_of(any_value(random));
    model.erase(model.lower_bound(base), model.upper_bound(base + (kWindowSize - 1)));
    std::vector<uint8_t> bits(kWindowBytes);
    for (uint64_t left = random.below(uint64_t{1} << random.below(15)); left > 0; --left) {
      set_bit(bits.data(), *model.insert(base + random.below(kWindowSize)).first - base);
    }
    set.assign_window(base, bits.data());
    ASSERT_EQ(values_of(set), Values(model.begin(), model.end()));
  }
}

TEST(IntegerSet, IsCompactInAnyOrderAndAtAnyDensity) {
  const auto bytes_each = [](const std::function<uint64_t(uint64_t)>& value) {
    IntegerSet set;
    for (uint64_t i = 0; i < 131'072; ++i) set.insert(value(i));
    return static_cast<double>(set.footprint()) / static_cast<double>(set.size());
  };
  EXPECT_LT(bytes_each([](uint64_t i) { return i; }), 0.13);
  EXPECT_LT(bytes_each([](uint64_t i) { return Random(i).next() % 30'000'000; }), 2.4);
  EXPECT_LT(bytes_each([](uint64_t i) { return Random(i).next(); }), 9.5);
  EXPECT_LT(bytes_each([](uint64_t i) { return i << 40; }), 9.5);
  EXPECT_LT(bytes_each([](uint64_t i) { return ~(i << 40); }), 9.5);
}

bool keeps(BitOperator op, const std::set<size_t>& holders, size_t inputs) {
  const bool first = holders.contains(0);
  switch (op) {
    case BitOperator::kAnd: return holders.size() == inputs;
    case BitOperator::kOr: return true;
    case BitOperator::kXor: return holders.size() % 2 == 1;
    case BitOperator::kOne: return holders.size() == 1;
    case BitOperator::kDiff: return first && holders.size() == 1;
    case BitOperator::kDiff1: return !first;
    case BitOperator::kAndOr: return first && holders.size() > 1;
  }
  return false;
}

TEST(WindowCombiner, AgreesWithAModelForEveryOperator) {
  const testing::LeakCheck leaks;
  Random random(3);
  for (int round = 0; round < 16; ++round) {
    std::vector<IntegerSet> sets(1 + random.below(4));
    std::map<uint64_t, std::set<size_t>> holders;
    for (size_t i = 0; i < sets.size(); ++i) {
      for (int left = std::array{0, 30, 2000, 16000}.at(random.below(4)); left > 0; --left) {
        const uint64_t value = any_value(random);
        sets[i].insert(value);
        holders[value].insert(i);
      }
    }
    for (int number = 0; number <= static_cast<int>(BitOperator::kAndOr); ++number) {
      const auto op = static_cast<BitOperator>(number);
      Values expected;
      for (const auto& [value, inputs] : holders) {
        if (keeps(op, inputs, sets.size())) expected.push_back(value);
      }
      WindowCombiner combiner(op, std::vector<WindowCursor>(sets.begin(), sets.end()));
      ASSERT_EQ(values_of(combiner.collect()), expected) << round << " " << number;
    }
  }
}

}  // namespace
}  // namespace pith
