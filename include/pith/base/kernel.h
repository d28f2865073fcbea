#pragma once

// A kernel is a loop that is written once and inlined into a function for each kind of processor,
// where the compiler picks the instructions.

#define PITH_KERNEL [[gnu::always_inline]] inline

namespace pith {

#ifdef __x86_64__
/// Whether this processor can run a vector_build. All with these two have the other instructions.
inline bool has_vector_instructions() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
#define PITH_VECTOR_TARGET [[gnu::target("avx2,bmi,bmi2,lzcnt,popcnt")]]
#else
inline bool has_vector_instructions() { return false; }
#define PITH_VECTOR_TARGET
#endif

/// A kernel, built for such a processor.
template <auto kKernel, class... Arguments>
PITH_VECTOR_TARGET auto vector_build(Arguments... arguments) -> decltype(kKernel(arguments...)) {
  return kKernel(arguments...);
}

}  // namespace pith
