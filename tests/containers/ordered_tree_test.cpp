#include "pith/containers/ordered_tree.h"

#include <array>
#include <map>
#include <set>

#include "pith/base/random.h"
#include "pith/containers/named_index.h"

#include "fixtures/leak_check.h"

namespace pith::testing {
namespace {

// So large that a few hundred make a tree of several levels.
struct Wide {
  uint64_t key;
  std::array<uint64_t, 15> padding = {};
};

auto up_to(uint64_t key) {
  return [key](const Wide& item) { return item.key <= key; };
}

std::optional<uint64_t> key_of(const Wide* item) {
  return item != nullptr ? std::optional(item->key) : std::nullopt;
}

TEST(OrderedTree, AgreesWithASetWhileItGrowsAndShrinks) {
  const LeakCheck leaks;
  memory::Ledger ledger;
  OrderedTree<Wide> tree;
  std::set<uint64_t> model;
  Random random(1);
  for (int step = 0; step < 30'000; ++step) {
    const uint64_t key = random.below(4) == 0 ? 3000 + step : random.below(3000);
    const auto after = model.upper_bound(key);
    ASSERT_EQ(key_of(tree.first_after(up_to(key))),
              after == model.end() ? std::nullopt : std::optional(*after));
    ASSERT_EQ(key_of(tree.last_where(up_to(key))),
              after == model.begin() ? std::nullopt : std::optional(*std::prev(after)));
    if (random.below(10) < (step / 5000 % 2 == 0 ? 8U : 1U)) {
      if (model.insert(key).second) tree.insert({key}, up_to(key), ledger);
    } else if (after != model.begin()) {
      model.erase(std::prev(after));
      tree.erase(up_to(key), ledger);
    }
    ASSERT_EQ(tree.size(), model.size());
    ASSERT_EQ(ledger.bytes(), leaks.bytes());
    if (step % 1000 != 0) continue;
    std::vector<uint64_t> keys;
    tree.visit([&](const Wide& item) { return keys.emplace_back(item.key) == item.key; });
    ASSERT_EQ(keys, std::vector(model.begin(), model.end()));
  }
  for (; !model.empty(); model.erase(std::prev(model.end()))) {
    ASSERT_EQ(tree.first()->key, *model.begin());
    ASSERT_EQ(tree.last()->key, *model.rbegin());
    tree.pop_back(ledger);
  }
}

TEST(OrderedTree, IsFullAfterAppendsAndGivesMemoryBackWhenThinned) {
  const LeakCheck leaks;
  memory::Ledger ledger;
  OrderedTree<uint64_t> tree;
  tree.push_back(0, ledger);
  EXPECT_EQ(ledger.bytes(), 16);
  for (uint64_t i = 1; i < 20'000; ++i) tree.push_back(i, ledger);
  EXPECT_LT(ledger.bytes(), tree.size() * 9);
  EXPECT_EQ(tree.node_count() * 1024, ledger.bytes());
  for (uint64_t i = 0; i < 20'000; ++i) {
    if (i % 50 != 0) tree.erase([i](uint64_t item) { return item <= i; }, ledger);
  }
  EXPECT_LT(ledger.bytes(), tree.size() * 32);
  while (!tree.empty()) tree.pop_back(ledger);
}

TEST(NamedIndex, AgreesWithAMap) {
  const LeakCheck leaks;
  memory::Ledger ledger;
  NamedIndex<uint64_t> index;
  std::map<std::string, uint64_t> model;
  Random random(2);
  for (uint64_t step = 0; step < 10'000; ++step) {
    std::string name(std::array{0, 0, 6, 9000}.at(random.below(4)), 'n');
    for (uint64_t left = random.below(6); left > 0; --left) name += "\0a\xff"[random.below(3)];
    const Named<uint64_t> found = index.find(name);
    ASSERT_EQ(static_cast<bool>(found), model.contains(name));
    if (found) {
      ASSERT_EQ(*found, model.extract(name).mapped());
      index.erase(found, ledger);
    } else {
      index.insert(name, model[name] = step, ledger);
    }
  }
  auto expected = model.begin();
  index.for_each([&](Named<uint64_t> record) { EXPECT_EQ(record.name(), expected++->first); });
  EXPECT_EQ(expected, model.end());
  while (!index.empty()) index.erase(index.last(), ledger);
}

}  // namespace
}  // namespace pith::testing
