#pragma once

#include <cstddef>
#include <vector>

#include "pith/base/random.h"

namespace pith {

/// `count` random numbers below `size`. Without repeats they are ascending, and `count` must be at
/// most `size`.
std::vector<size_t> sample_ranks(size_t size, size_t count, bool with_repeats, Random& random);

}  // namespace pith
