#include "pith/containers/registers.h"

#include <gtest/gtest.h>

#include "pith/base/random.h"

namespace pith {
namespace {

TEST(Registers, BothBuildsMergeAndSumAsAModelDoes) {
  Random random(1);
  Registers highest{};
  std::vector<std::vector<uint8_t>> packed;
  for (int input = 0; input < 3; ++input) {
    Registers values;
    std::vector<uint8_t> one_by_one(kPackedRegisterBytes, 0xa5);
    for (size_t i = 0; i < kRegisterCount; ++i) {
      values[i] = static_cast<uint8_t>(random.below(3) == 0 ? random.below(i < 5000 ? 40 : 24) : 0);
      highest[i] = std::max(highest[i], values[i]);
      set_packed_register(one_by_one.data(), i, values[i]);
    }
    packed.emplace_back();
    for (const RegisterKernels* kernels : {&portable_register_kernels(), &register_kernels()}) {
      packed.back().assign(kPackedRegisterBytes, 0);
      kernels->pack(values, packed.back().data());
      ASSERT_EQ(packed.back(), one_by_one);
    }
  }
  uint64_t sum = 0;
  for (const uint8_t value : highest) sum += uint64_t{1} << (RegisterSums::kScaleBits - value);

  for (const RegisterKernels* kernels : {&portable_register_kernels(), &register_kernels()}) {
    Registers merged{};
    kernels->merge(merged, {{packed[0].data()}});
    kernels->merge(merged, {{packed[1].data(), packed[2].data()}});
    ASSERT_TRUE(merged == highest);
    const RegisterSums sums = kernels->sum(merged);
    EXPECT_EQ(sums.scaled_sum, sum);
    EXPECT_EQ(sums.zeros, std::count(highest.begin(), highest.end(), 0));
    EXPECT_EQ(sums.highest, 39);
  }
}

}  // namespace
}  // namespace pith
