#include "workloads/workload.h"

namespace pith::testing {
namespace {

// Now and then a time in the past, and else one so far off and so rarely equal to another that two
// servers' clocks cannot disagree about it.
std::function<std::string(Random&)> far_time(int64_t start, int64_t per_second) {
  return [=](Random& random) {
    if (random.below(12) == 0) return number_between(random, -1, start == 0 ? 0 : 2);
    return number_between(random, (start + 100'000) * per_second,
                          (start + 9'000'000'000) * per_second);
  };
}

std::string any_integer(Random& random) {
  const auto near_power = [&] {
    return (uint64_t{1} << (8 * (1 + random.below(8)) - 1)) + random.below(3) - 1;
  };
  switch (random.below(4)) {
    case 0: return std::to_string(static_cast<int64_t>(near_power()));
    case 1: return std::to_string(static_cast<int64_t>(0 - near_power()));
    default: return number_between(random, -20, 130);
  }
}

std::string any_bytes(Random& random) {
  constexpr std::array<uint64_t, 8> kLongest = {3, 8, 8, 50, 70, 300, 1200, 20000};
  std::string bytes(random.below(kLongest.at(random.below(kLongest.size()))), '\0');
  const uint64_t style = random.below(3);
  for (char& byte : bytes) {
    if (style == 0) byte = static_cast<char>('a' + random.below(4));
    if (style == 1 || (style == 2 && random.below(100) == 0))
      byte = static_cast<char>(random.next());
  }
  return bytes;
}

}  // namespace

std::string number_between(Random& random, int64_t least, int64_t most) {
  return std::to_string(
      least + static_cast<int64_t>(random.below(static_cast<uint64_t>(most - least) + 1)));
}

std::function<std::string(Random&)> one_of(Words words) {
  return [words = std::move(words)](Random& random) { return words[random.below(words.size())]; };
}

const Words& workload_keys() {
  static const Words kKeys = {"a",
                              "b",
                              "c",
                              "user:1",
                              "user:2",
                              "user:profile:with:a:longer:name:3",
                              std::string("\0\r\n\xff", 4),
                              std::string(300, 'k')};
  return kKeys;
}

const Vocabulary& common_vocabulary() {
  constexpr int64_t kNextCentury = 4'102'444'800;
  static const Vocabulary kWords = {
      {"key", one_of(workload_keys())},
      {"integer", any_integer},
      {"index",
       [](Random& random) {
         const int64_t reach = std::array{3, 3, 12, 200, 3000}.at(random.below(5));
         return number_between(random, -reach, reach);
       }},
      {"count",
       [](Random& random) { return number_between(random, 0, random.below(5) == 0 ? 300 : 4); }},
      {"seconds", far_time(0, 1)},
      {"millis", far_time(0, 1000)},
      {"unix_seconds", far_time(kNextCentury, 1)},
      {"unix_millis", far_time(kNextCentury, 1000)},
      {"bytes", any_bytes},
  };
  return kWords;
}

}  // namespace pith::testing
