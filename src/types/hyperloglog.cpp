#include "pith/types/hyperloglog.h"

#include <algorithm>
#include <cmath>

namespace pith {
namespace {

constexpr unsigned kIndexBits = 14;
constexpr uint8_t kMaxRegister = 64 - kIndexBits + 1;
constexpr double kRegisters = kRegisterCount;

// MurmurHash64A, with the seed that the format prescribes.
uint64_t hash_of(std::string_view element) {
  constexpr uint64_t kFactor = 0xc6a4a7935bd1e995;
  const auto stir = [](uint64_t word) { return word ^ word >> 47; };
  uint64_t hash = 0xadc83b19 ^ element.size() * kFactor;
  for (; element.size() >= 8; element.remove_prefix(8)) {
    hash = (hash ^ stir(load<uint64_t>(element.data()) * kFactor) * kFactor) * kFactor;
  }
  if (!element.empty()) {
    const auto rest = static_cast<uint64_t>(load_signed(element.data(), element.size()));
    hash = (hash ^ (rest & ((uint64_t{1} << 8 * element.size()) - 1))) * kFactor;
  }
  return stir(stir(hash) * kFactor);
}

// The two corrections of Otmar Ertl's estimator (arXiv:1702.01284), for the shares of registers
// that are zero and that are below the highest value.
double sigma(double share) {
  if (share == 1) return HUGE_VAL;
  double sum = share;
  for (double weight = 1, before = -1; sum != before; weight *= 2) {
    share *= share;
    before = std::exchange(sum, sum + share * weight);
  }
  return sum;
}

double tau(double share) {
  if (share == 0 || share == 1) return 0;
  double sum = 1 - share;
  for (double weight = 0.5, before = -1; sum != before; weight /= 2) {
    share = std::sqrt(share);
    before = std::exchange(sum, sum - (1 - share) * (1 - share) * weight);
  }
  return sum / 3;
}

// The sum of 2^-register over those that are not zero.
double harmonic_sum(const Registers& registers, const RegisterSums& sums) {
  if (sums.highest <= RegisterSums::kScaleBits) {
    const uint64_t scaled = sums.scaled_sum - (uint64_t{sums.zeros} << RegisterSums::kScaleBits);
    return static_cast<double>(scaled) / (uint64_t{1} << RegisterSums::kScaleBits);
  }
  std::array<int, 64> counts{};
  for (const uint8_t value : registers) ++counts[value];
  double sum = kRegisters * tau((kRegisters - counts[kMaxRegister]) / kRegisters);
  for (size_t value = kMaxRegister - 1; value >= 1; --value) sum = (sum + counts[value]) / 2;
  return sum;
}

}  // namespace

const Value HyperLogLog::kEmpty = {Encoding::kStringInline,
                                   {"HYLL\1\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff", kHeaderSize + 2}};

bool HyperLogLog::is_one(const String& string) {
  const size_t size = string.size();
  std::array<uint8_t, kEncodingAt + 1> start;
  const std::span<const uint8_t> plain = string.plain_bytes();
  if (plain.size() < start.size()) string.read(0, start);
  const uint8_t* const header = plain.size() < start.size() ? start.data() : plain.data();
  const uint8_t encoding = header[kEncodingAt];
  return size >= kHeaderSize && std::memcmp(header, "HYLL", 4) == 0 &&
         (encoding == 1 || (encoding == 0 && size == kHeaderSize + kPackedRegisterBytes));
}

uint64_t HyperLogLog::estimate(const Registers& registers) {
  constexpr double kAlpha = 0.721347520444481703680;  // 1 / (2 ln 2)
  const RegisterSums sums = register_kernels().sum(registers);
  const double sum = harmonic_sum(registers, sums) + kRegisters * sigma(sums.zeros / kRegisters);
  return static_cast<uint64_t>(std::llround(kAlpha * kRegisters * kRegisters / sum));
}

void HyperLogLog::prefetch_for(const String& string, std::string_view element) {
  const std::span<const uint8_t> plain = string.plain_bytes();
  prefetch(plain.data());
  if (plain.size() != kHeaderSize + kPackedRegisterBytes) return;
  prefetch(plain.data() + kHeaderSize + hash_of(element) % kRegisterCount * 6 / 8);
}

void RegisterUnion::add(const HyperLogLog& input) {
  input.is_dense() ? dense_.push_back(input.body().data()) : merge_runs(input.body(), registers_);
}

const Registers& RegisterUnion::registers() {
  if (has_dense_input()) register_kernels().merge(registers_, dense_);
  return registers_;
}

HyperLogLog::HyperLogLog(const String& string, const Settings& settings)
    : string_(string), max_sparse_size_(static_cast<size_t>(settings.hll_sparse_max_bytes)) {
  if (!bytes().empty()) return;
  // A dense one that has seen little is mostly zero, so SET made it a sparse String.
  if (string_.size() > kHeaderSize + 2 * kRegisterCount) throw CorruptRegisters();
  string_.flatten();
}

void HyperLogLog::make_dense() {
  if (is_dense()) return;
  Registers registers{};
  merge_runs(body(), registers);
  const auto dense = string_.splice(kHeaderSize, body().size(), kPackedRegisterBytes);
  dense[kEncodingAt] = 0;
  register_kernels().pack(registers, &dense[kHeaderSize]);
}

bool HyperLogLog::raise(size_t index, uint8_t value) {
  if (!is_dense() && value <= kMaxSparseRegister) {
    const RunPatch patch = raise_register(body(), index, value);
    if (patch.removed == 0) return false;
    if (patch.growth == 0 || bytes().size() + patch.growth <= max_sparse_size_) {
      const size_t offset = kHeaderSize + patch.offset;
      std::copy_n(patch.bytes.begin(), patch.size,
                  &string_.splice(offset, patch.removed, patch.size)[offset]);
      return true;
    }
  }
  make_dense();
  if (packed_register(body().data(), index) >= value) return false;
  set_packed_register(&string_.edit_bytes()[kHeaderSize], index, value);
  return true;
}

bool HyperLogLog::add(std::span<const std::string_view> elements) {
  // One element fails before it changes anything. Of several, a later one might not.
  if (elements.size() > 1 && !is_dense()) for_each_run(body(), [](size_t, RegisterRun) {});
  bool changed = false;
  for (const std::string_view element : elements) {
    const uint64_t hash = hash_of(element);
    const int zeros = std::countr_zero(hash >> kIndexBits | uint64_t{1} << (kMaxRegister - 1));
    changed |= raise(hash % kRegisterCount, static_cast<uint8_t>(zeros + 1));
  }
  if (changed) mark_stale();
  return changed;
}

void HyperLogLog::raise_to(const Registers& registers, bool as_dense) {
  if (as_dense) make_dense();
  for (size_t index = 0; index < kRegisterCount && !is_dense(); ++index) {
    if (registers[index] != 0) raise(index, registers[index]);
  }
  if (is_dense()) register_kernels().pack(registers, &string_.edit_bytes()[kHeaderSize]);
  mark_stale();
}

uint64_t HyperLogLog::count() {
  constexpr size_t kCountAt = 8;
  if (is_count_stale()) {
    RegisterUnion all;
    all.add(*this);
    store(&string_.edit_bytes()[kCountAt], estimate(all.registers()));
  }
  return load<uint64_t>(&bytes()[kCountAt]);
}

}  // namespace pith
