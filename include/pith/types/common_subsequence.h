#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace pith {

/// Bytes that follow each other in both strings.
struct CommonRun {
  size_t first_start;
  size_t second_start;
  size_t length;
};

/// A longest common subsequence, as its runs from last to first. Of equally long ones it is the one
/// that Redis gives. Takes a bit of memory for each pair of bytes.
std::vector<CommonRun> longest_common_subsequence(std::string_view first, std::string_view second);

}  // namespace pith
