#include "pith/containers/name_table.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <memory>
#include <set>

#include "fixtures/leak_check.h"

namespace pith {
namespace {

class NameTableTest : public ::testing::Test {
 protected:
  static std::set<std::string> contents(const NameTable& table) {
    std::set<std::string> all;
    table.for_each([&](std::string_view name, Ref) { all.emplace(name); });
    return all;
  }

  testing::LeakCheck leaks_;
  std::unique_ptr<Names> names_ = std::make_unique<Names>("test");
  Random random_{1};
};

TEST_F(NameTableTest, AgreesWithAModelAsPrefixesComeAndGo) {
  const std::array<std::string, 6> starts = {"",
                                             "user:",
                                             "user:7:",
                                             std::string("a\0b/", 4),
                                             std::string(90, 'p') + ":",
                                             "x:" + std::string(9000, 'y')};
  NameTable table(*names_);
  std::set<std::string> model;
  for (int step = 0; step < 30000; ++step) {
    const std::string name = starts.at(random_.below(starts.size())) +
                             std::string(random_.below(2) * 60, '.') +
                             std::to_string(random_.below(300));
    const HashedName hashed = names_->hashed(name);
    const RefSlot* const slot = table.find(hashed);
    ASSERT_EQ(slot != nullptr, model.contains(name));
    if (const bool grows = step / 5000 % 2 == 0; grows && slot == nullptr) {
      table.insert(hashed);
      model.insert(name);
    } else if (!grows && slot != nullptr) {
      table.erase(hashed.hash, slot);
      model.erase(name);
    }
  }
  EXPECT_EQ(contents(table), model);

  NameTable copy(*names_);
  std::vector<NameTable::Entry> entries = table.entries();
  copy.assign_copies(entries);
  while (table.size() > 0) table.dismantle_some();
  EXPECT_EQ(contents(copy), model);
}

TEST_F(NameTableTest, KeepsACommonPrefixOnceAndForgetsItWithItsLastUser) {
  {
    NameTable table(*names_);
    for (int i = 0; i < 10000; ++i) {
      table.insert(names_->hashed(fmt::format("attendance:user:{}:{}", i / 12, i % 12)));
    }
    EXPECT_EQ(names_->prefix_count(), 1);
    EXPECT_LT(table.footprint() - table.table().footprint(), 9 * table.size());
  }
  EXPECT_EQ(names_->prefix_count(), 0);
}

TEST_F(NameTableTest, NamesThatShareNothingStayWhole) {
  NameTable table(*names_);
  for (int i = 0; i < 50000; ++i)
    table.insert(names_->hashed(fmt::format("{:x}:cart", random_.next())));
  EXPECT_EQ(names_->prefix_count(), 0);
}

TEST_F(NameTableTest, MorePrefixesThanIdsAreStillRight) {
  std::vector<StoredName> acquired;
  const std::string suffix = "x";
  NameBuffer buffer;
  for (int prefix = 0; prefix < 1300; ++prefix) {
    const std::string name = fmt::format("{}:{}", prefix, suffix);
    for (int use = 0; use < 1100; ++use) {
      const StoredName stored = names_->acquire(name);
      if (stored.prefix == 0) continue;
      ASSERT_EQ(names_->text(stored, buffer), name);
      acquired.push_back(stored);
      break;
    }
  }
  EXPECT_EQ(names_->prefix_count(), 1023);
  for (const StoredName& stored : acquired) names_->release(stored);
  EXPECT_EQ(names_->prefix_count(), 0);
}

}  // namespace
}  // namespace pith
