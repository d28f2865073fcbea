#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <memory>

#include "pith/containers/intset.h"
#include "pith/containers/listpack.h"
#include "pith/containers/name_table.h"
#include "pith/containers/window_combiner.h"

namespace pith {
namespace {

struct Buffer {
  std::string_view bytes() const { return text; }
  char* splice(size_t offset, size_t removed, size_t added) {
    return text.replace(offset, removed, added, 0).data();
  }

  std::string text;
};

uint64_t argument(const benchmark::State& state) { return static_cast<uint64_t>(state.range(0)); }

std::vector<std::string> user_names(uint64_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(fmt::format("user:{}", names.size()));
  return names;
}

void name_table_insert(benchmark::State& state) {
  const auto names = std::make_unique<Names>("benchmark");
  const std::vector<std::string> texts = user_names(argument(state));
  while (state.KeepRunningBatch(state.range(0))) {
    NameTable table(*names);
    for (const std::string& text : texts) table.insert(names->hashed(text));
  }
}
BENCHMARK(name_table_insert)->Arg(1000)->Arg(1'000'000);

void name_table_find(benchmark::State& state) {
  const auto names = std::make_unique<Names>("benchmark");
  const std::vector<std::string> texts = user_names(argument(state));
  NameTable table(*names);
  for (const std::string& text : texts) table.insert(names->hashed(text));
  while (state.KeepRunningBatch(state.range(0))) {
    for (const std::string& text : texts) benchmark::DoNotOptimize(table.find(names->hashed(text)));
  }
}
BENCHMARK(name_table_find)->Arg(1000)->Arg(1'000'000);

IntegerSet random_integers(uint64_t count, uint64_t limit, uint64_t seed) {
  IntegerSet set;
  Random random(seed);
  for (; count > 0; --count) set.insert(random.below(limit));
  return set;
}

// The argument of these two is the range of the values.
void integer_set_insert(benchmark::State& state) {
  constexpr int kCount = 200'000;
  while (state.KeepRunningBatch(kCount)) random_integers(kCount, argument(state), 1);
}
BENCHMARK(integer_set_insert)->Arg(3'000'000)->Arg(1'000'000'000)->Arg(int64_t{1} << 62);

void integer_set_intersect(benchmark::State& state) {
  const IntegerSet first = random_integers(200'000, argument(state), 1);
  const IntegerSet second = random_integers(200'000, argument(state), 2);
  while (state.KeepRunning()) {
    WindowCombiner(BitOperator::kAnd, {WindowCursor(first), WindowCursor(second)}).collect();
  }
}
BENCHMARK(integer_set_intersect)->Arg(3'000'000)->Arg(1'000'000'000)->Arg(int64_t{1} << 62);

void listpack_find(benchmark::State& state) {
  const std::vector<std::string> texts = user_names(argument(state));
  Buffer buffer;
  for (const std::string& text : texts) Listpack::append(buffer, {Element::of_word(text)});
  while (state.KeepRunningBatch(state.range(0))) {
    for (const std::string& text : texts) {
      benchmark::DoNotOptimize(Listpack(buffer.bytes()).find(Element::of_word(text)));
    }
  }
}
BENCHMARK(listpack_find)->Arg(8)->Arg(128);

void intset_contains(benchmark::State& state) {
  Buffer buffer;
  for (int64_t i = 0; i < state.range(0); ++i) Intset::insert(buffer, i * 1000);
  Random random(1);
  while (state.KeepRunning()) {
    const auto value = static_cast<int64_t>(random.below(argument(state) * 1000));
    benchmark::DoNotOptimize(Intset(buffer.bytes()).contains(value));
  }
}
BENCHMARK(intset_contains)->Arg(8)->Arg(512);

}  // namespace
}  // namespace pith
