#include "pith/types/list.h"

#include <gtest/gtest.h>

#include <deque>
#include <memory>

#include "fixtures/leak_check.h"

namespace pith {
namespace {

using Model = std::deque<std::string>;

Model items_of(const List& list, End from, size_t skip, size_t count) {
  Model items;
  list.visit(from, skip, count, [&](Element item) {
    Digits digits;
    items.emplace(from == End::kFront ? items.end() : items.begin(), item.text(digits));
    return true;
  });
  return items;
}

size_t remove(Model& model, const std::string& item, End from, size_t limit) {
  if (from == End::kBack) std::reverse(model.begin(), model.end());
  size_t removed = 0;
  std::erase_if(model, [&](const std::string& other) {
    const bool goes = other == item && removed < limit;
    removed += goes ? 1 : 0;
    return goes;
  });
  if (from == End::kBack) std::reverse(model.begin(), model.end());
  return removed;
}

void change(List list, Model& model, bool grows, Random& random) {
  const std::string item =
      random.below(2) == 0
          ? std::to_string(random.below(4) << random.below(40))
          : std::string(random.below(3) << random.below(random.below(9) == 0 ? 14 : 8), 'x');
  const End end = random.below(2) == 0 ? End::kFront : End::kBack;
  const size_t index = random.below(model.size());
  const auto place = model.begin() + static_cast<ptrdiff_t>(index);
  switch (model.empty() ? 0 : random.below(grows ? 4 : 7)) {
    case 0:
    case 1:
      list.push(end, {{std::string_view(item)}});
      end == End::kFront ? model.push_front(item) : model.push_back(item);
      break;
    case 2: list.insert(index, *model.insert(place, item)); break;
    case 3: list.set(index, *place = item); break;
    case 4:
      ASSERT_EQ(list.remove(Element::parse(item), end, index / 4),
                remove(model, item, end, index / 4));
      break;
    default:
      const auto count = static_cast<ptrdiff_t>(index >> random.below(12));
      if (random.below(2) == 0) {
        list.drop(end, static_cast<size_t>(count));
      } else {
        size_t popped = 0;
        list.pop(end, static_cast<size_t>(count), [&](Element item_popped) {
          EXPECT_TRUE(
              item_popped ==
              Element::parse(model[end == End::kFront ? popped : model.size() - 1 - popped]));
          ++popped;
        });
      }
      end == End::kFront ? model.erase(model.begin(), model.begin() + count)
                         : model.erase(model.end() - count, model.end());
  }
}

TEST(List, AgreesWithAModelInBothEncodings) {
  const testing::LeakCheck leaks;
  Settings settings;
  const auto context = std::make_unique<TypeContext>(settings, "test");
  Random random(1);
  for (const int64_t limit : {-2, 4, -5}) {
    settings.list_max_listpack_size = limit;
    LooseValue value(List::kEmpty, *context);
    Model model;
    for (int step = 0; step < 6000; ++step) {
      ASSERT_NO_FATAL_FAILURE(change(value.as<List>(), model, step % 2000 < 1400, random));
      ASSERT_EQ(value.as<List>().size(), model.size());
      ASSERT_EQ(value.record().footprint(), leaks.bytes());
      if (step % 20 != 0) continue;
      const size_t first = random.below(model.size());
      const size_t count = random.below(model.size() - first + 1);
      const auto start = model.begin() + static_cast<ptrdiff_t>(first);
      const Model part(start, start + static_cast<ptrdiff_t>(count));
      LooseValue copy = LooseValue::copy_of(value.record().value(), *context);
      ASSERT_TRUE(items_of(copy.as<List>(), End::kFront, first, count) == part);
      ASSERT_TRUE(items_of(value.as<List>(), End::kBack, model.size() - first - count, count) ==
                  part);
    }
  }
}

}  // namespace
}  // namespace pith
