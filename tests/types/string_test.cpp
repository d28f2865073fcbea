#include "pith/types/string.h"

#include <gtest/gtest.h>

#include <memory>
#include <set>

#include "pith/containers/bit_kernels.h"

#include "fixtures/leak_check.h"

namespace pith {
namespace {

uint8_t* bits_of(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }

void change(String string, std::string& model, uint64_t reach, Random& random) {
  if (random.below(8) != 0) {
    const uint64_t index = random.below(reach * 8);
    const bool value = random.below(4) != 0;
    model.resize(std::max<size_t>(model.size(), index / 8 + 1));
    ASSERT_EQ(string.set_bit(index, value).old_value, test_bit(bits_of(model), index));
    if (test_bit(bits_of(model), index) != value) flip_bit(bits_of(model), index);
    return;
  }
  const size_t offset = random.below(2) == 0 ? model.size() : random.below(reach);
  const std::string bytes(random.below(reach >> random.below(16)), "\0\0\xff\x11"[random.below(4)]);
  string.write(offset, bytes);
  model.resize(std::max(model.size(), offset + bytes.size()));
  model.replace(offset, bytes.size(), bytes);
}

TEST(String, IsTheSameBytesInEveryEncoding) {
  const testing::LeakCheck leaks;
  const Settings settings;
  const auto context = std::make_unique<TypeContext>(settings, "test");
  Random random(1);
  std::set<Encoding> seen;
  for (int round = 0; round < 60; ++round) {
    std::string model = round % 2 == 0 ? "12345" : std::string(random.below(3000), '\0');
    LooseValue value(NewString(model, 1).value(), *context);
    const uint64_t reach = uint64_t{16} << random.below(13);
    for (int step = 0; step < 100; ++step) {
      const String string = value.as<String>();
      seen.insert(value.record().encoding());
      const size_t footprint = value.record().footprint();
      const uint64_t end = random.below(model.size() * 8 + 1);
      const uint64_t first = random.below(end + 1);
      const bool wanted = random.below(2) == 0;
      ASSERT_TRUE(string.to_string() == model && string.equals(model));
      ASSERT_EQ(string.digest(), digest(model));
      ASSERT_EQ(string.count_bits(0, model.size() * 8),
                count_bits(bits_of(model), 0, model.size() * 8));
      ASSERT_EQ(string.count_bits(first, end), count_bits(bits_of(model), first, end));
      ASSERT_EQ(string.find_bit(first, end, wanted), find_bit(bits_of(model), first, end, wanted));
      ASSERT_EQ(footprint, leaks.bytes()) << "reading must not change what is stored";
      ASSERT_NO_FATAL_FAILURE(change(value.as<String>(), model, reach, random));
    }
  }
  EXPECT_TRUE(seen.contains(Encoding::kStringInteger) && seen.contains(Encoding::kStringInline) &&
              seen.contains(Encoding::kStringFlat) && seen.contains(Encoding::kStringSparse));
}

}  // namespace
}  // namespace pith
