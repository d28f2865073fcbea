#include "pith/types/stream.h"

#include <map>

#include "pith/base/random.h"

#include "fixtures/leak_check.h"

namespace pith::testing {
namespace {

using Texts = std::vector<std::string>;
using Entries = std::vector<std::pair<StreamId, Texts>>;

constexpr IdempotencyTable::Limits kLimits = {.seconds = 10, .per_producer = 5};
constexpr size_t kAll = std::numeric_limits<size_t>::max();

void append(Stream& stream, StreamId id, const Texts& texts, BlockLimits limits = {100, 4096}) {
  const std::vector<std::string_view> fields(texts.begin(), texts.end());
  size_t text_size = 0;
  for (const std::string& text : texts) text_size += text.size();
  stream.append(id, fields, text_size, limits);
}

Entries decoded(const std::vector<StreamEntry>& entries) {
  Entries all;
  for (const StreamEntry& entry : entries) {
    Texts& texts = all.emplace_back(entry.id, Texts()).second;
    entry.for_each_field([&](std::string_view name, Element value) {
      Digits digits;
      texts.emplace_back(name);
      texts.emplace_back(value.text(digits));
    });
  }
  return all;
}

class StreamEntries : public ::testing::TestWithParam<BlockLimits> {
 protected:
  uint64_t any_width() { return random_.next() >> random_.below(64); }

  std::string any_value() {
    if (random_.below(2) == 0) return std::to_string(static_cast<int64_t>(any_width()));
    std::string word(random_.below(random_.below(50) == 0 ? 12'000 : 70), 'v');
    return word;
  }

  // At or beside an entry.
  StreamId any_id() {
    if (model_.empty()) return {};
    const StreamId id = std::next(model_.begin(), random_.below(model_.size()))->first;
    return std::array{id, id, id.next(), id.previous()}.at(random_.below(4));
  }

  void add() {
    StreamId id = stream_.history().last_id.next();
    if (random_.below(3) == 0) id = {id.millis + 1 + random_.below(80), 0};
    if (random_.below(20) == 0) id = {id.millis + 1 + (any_width() >> 14), any_width()};
    Texts texts = {"name", any_value()};
    if (random_.below(6) == 0) texts.insert(texts.end(), {any_value(), any_value()});
    append(stream_, id, model_[id] = texts, GetParam());
  }

  void trim() {
    Trim trim = {.max_length = std::nullopt, .min_id = {}, .whole_blocks = random_.below(2) == 0};
    size_t most = std::min<size_t>(random_.below(40), model_.size());
    if (most == model_.size() || random_.below(2) == 0) {
      trim.max_length = model_.size() - most;
    } else {
      trim.min_id = std::next(model_.begin(), most)->first;
    }
    if (random_.below(2) == 0) {
      stream_.trim(trim);
    } else {
      stream_.trim(trim, References::kAcked);
    }
    const size_t removed = model_.size() - stream_.size();
    ASSERT_TRUE(trim.whole_blocks ? removed <= most : removed == most);
    model_.erase(model_.begin(), std::next(model_.begin(), removed));
  }

  void rewind() {
    for (int i = 0; i < 3 && model_.size() > 1; ++i) {
      stream_.remove(model_.extract(std::prev(model_.end())).key(), References::kKeep);
    }
    if (!model_.empty()) stream_.set_history({model_.rbegin()->first, {}, 0});
  }

  void check_range(StreamId low, StreamId high, size_t limit) {
    Entries all(model_.lower_bound(low), model_.upper_bound(high));
    const auto count = static_cast<ptrdiff_t>(std::min(limit, all.size()));
    ASSERT_TRUE(decoded(stream_.entries().ascending(low, high, limit)) ==
                Entries(all.begin(), all.begin() + count));
    ASSERT_TRUE(decoded(stream_.entries().descending(low, high, limit)) ==
                Entries(all.rbegin(), all.rbegin() + count));
  }

  LeakCheck leaks_;
  Stream stream_{kLimits};
  std::map<StreamId, Texts> model_;
  Random random_{3};
};

TEST_P(StreamEntries, AgreeWithAMap) {
  for (int step = 0; step < 3000 && !HasFailure(); ++step) {
    const uint64_t choice = random_.below(100);
    const StreamId id = any_id();
    ASSERT_EQ(stream_.entries().find(id).has_value(), model_.contains(id));
    if (choice < 70) {
      add();
    } else if (choice < 88) {
      ASSERT_EQ(stream_.remove(id, References::kKeep) == Stream::Removal::kRemoved,
                model_.erase(id) == 1);
    } else if (choice < 90) {
      trim();
    } else if (choice < 91) {
      rewind();
    } else {
      const StreamId other = any_id();
      check_range(std::min(id, other), std::max(id, other), 1 + random_.below(40));
    }
    ASSERT_EQ(stream_.size(), model_.size());
    ASSERT_TRUE(stream_.entries().first_id() ==
                (model_.empty() ? StreamId() : model_.begin()->first));
    ASSERT_EQ(stream_.footprint(), leaks_.bytes());
  }
  check_range(StreamId::min(), StreamId::max(), kAll);
  const Stream copy = stream_.clone();
  stream_.trim({.max_length = 0, .min_id = {}});
  EXPECT_TRUE(decoded(copy.entries().ascending({}, StreamId::max(), kAll)) ==
              Entries(model_.begin(), model_.end()));
  EXPECT_EQ(stream_.footprint() + copy.footprint(), leaks_.bytes());
}

INSTANTIATE_TEST_SUITE_P(Blocks, StreamEntries,
                         ::testing::Values(BlockLimits{100, 4096}, BlockLimits{1, 0},
                                           BlockLimits{17, 0}, BlockLimits{0, 0}));

// An id, its owner, its time and its deliveries.
using Pending = std::tuple<uint64_t, std::string, UnixMillis, int64_t>;

// `model` is in the order of delivery.
void expect_pending(const ConsumerGroup& group, std::vector<Pending> model) {
  std::vector<Pending> found;
  const auto note = [&](const PendingEntry& entry) {
    found.emplace_back(entry.id.millis, entry.owner ? entry.owner.name() : "", entry.delivered_at,
                       entry.deliveries);
    return true;
  };
  // Entries of one age stay in that order.
  std::multimap<std::pair<UnixMillis, bool>, Pending> by_age;
  for (const Pending& entry : model)
    by_age.emplace(std::pair(std::get<2>(entry), !std::get<1>(entry).empty()), entry);
  model.clear();
  for (const auto& [age, entry] : by_age) model.push_back(entry);
  group.visit_by_age(
      [&](const ConsumerGroup::Delivery& last) { return note(*group.find(last.id)); });
  EXPECT_EQ(std::exchange(found, {}), model);

  std::ranges::sort(model);
  group.visit({}, {}, note);
  EXPECT_EQ(std::exchange(found, {}), model);

  EXPECT_EQ(group.released_count(),
            std::erase_if(model, [](const Pending& entry) { return std::get<1>(entry).empty(); }));
  std::ranges::sort(model, {}, [](const Pending& entry) {
    return std::pair(std::get<1>(entry), std::get<0>(entry));
  });
  group.consumers().for_each([&](Consumer consumer) { group.visit({}, consumer, note); });
  EXPECT_EQ(found, model);
}

TEST(StreamGroups, PendingEntriesAgreeWithAList) {
  const LeakCheck leaks;
  Stream stream(kLimits);
  ConsumerGroup group = stream.add_group("g", {});
  std::vector<Pending> model;
  Random random(4);
  for (int step = 0; step < 6000; ++step) {
    const uint64_t id = random.below(1200);
    const std::string name = std::array{"", "ann", "bob", "cy"}.at(random.below(4));
    Consumer owner = group.consumers().find(name);
    if (!owner && !name.empty()) owner = group.add_consumer(name, 0);
    const size_t erased =
        std::erase_if(model, [&](auto& entry) { return std::get<0>(entry) == id; });
    if (random.below(4) == 0) {
      ASSERT_EQ(group.acknowledge({id, 0}), erased == 1);
    } else {
      group.assign({id, 0}, owner, std::get<2>(model.emplace_back(id, name, random.below(9), step)),
                   step);
    }
    if (owner && random.below(1000) == 0) {
      group.remove_consumer(owner);
      std::erase_if(model, [&](auto& entry) { return std::get<1>(entry) == name; });
    }
    ASSERT_EQ(stream.footprint(), leaks.bytes());
    if (step % 1000 == 0) expect_pending(group, model);
  }
  Stream copy = stream.clone();
  stream.remove_group(group);
  EXPECT_EQ(stream.footprint(), 0);
  expect_pending(copy.group("g"), model);
}

TEST(StreamTokens, AreForgottenByNumberAndByAge) {
  const LeakCheck leaks;
  Stream stream(kLimits);
  std::map<std::string, std::vector<std::pair<std::string, UnixMillis>>> model;
  Random random(5);
  UnixMillis now = 1'000'000;
  for (int step = 0; step < 5000; ++step) {
    now += static_cast<UnixMillis>(random.below(700));
    const std::string producer = std::to_string(random.below(4));
    const std::string token = std::to_string(random.below(9));
    auto& tokens = model[producer];
    std::erase_if(tokens, [&](const auto& known) { return known.second <= now - 10'000; });
    const auto known = std::ranges::find(tokens, token, [](auto& pair) { return pair.first; });
    const auto found = stream.idempotency().find(producer, token, now);
    ASSERT_EQ(found ? found->millis : 0, known != tokens.end() ? known->second : 0);
    if (!found) {
      stream.add_token(producer, token, {static_cast<uint64_t>(now), 0});
      if (tokens.size() == kLimits.per_producer) tokens.erase(tokens.begin());
      tokens.emplace_back(token, now);
    }
    stream.expire_tokens(now, random.below(2));
    ASSERT_EQ(stream.footprint(), leaks.bytes());
  }
  EXPECT_EQ(stream.clone().idempotency().size(), stream.idempotency().size());
  stream.expire_tokens(now + 10'000, kAll);
  EXPECT_EQ(stream.footprint(), 0);
}

TEST(StreamMemory, ALargeStreamIsCompactAndIsFreedInSteps) {
  const LeakCheck leaks;
  Stream stream(kLimits);
  for (uint64_t i = 0; i < 30'000; ++i) {
    append(stream, {1'800'000'000'000 + i / 3, i % 3},
           {"type", "click", "user", std::to_string(100'000 + i), "item", "54321", "price", "999"});
  }
  EXPECT_LT(stream.footprint(), stream.size() * 18);
  ConsumerGroup group = stream.add_group("g", {});
  const Consumer consumer = group.add_consumer("c", 0);
  for (uint64_t i = 0; i < 5000; ++i) group.assign({i, 0}, consumer, 1, 1);
  int steps = 0;
  for (; stream.slow_to_free(); ++steps) stream.dismantle_some();
  EXPECT_GT(steps, 10);
  EXPECT_EQ(stream.footprint(), leaks.bytes());
}

}  // namespace
}  // namespace pith::testing
