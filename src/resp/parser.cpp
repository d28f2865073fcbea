#include "pith/resp/parser.h"

#include <fmt/core.h>

#include <limits>

#include "pith/base/numbers.h"
#include "pith/base/text.h"

namespace pith::resp {
namespace {

constexpr size_t kMaxLine = size_t{64} << 10;
constexpr int64_t kMaxArguments = std::numeric_limits<int32_t>::max();
constexpr int64_t kMaxArgumentsBeforeAuth = 10;
constexpr int64_t kMaxBulkLengthBeforeAuth = 16384;
constexpr size_t kViewsKept = 4096;
constexpr std::string_view kExpectedBulk = "expected '$', got";

unsigned digit_value(char c) { return static_cast<unsigned>(c - '0'); }

}  // namespace

void ParsedArguments::clear() {
  views.clear();
  if (views.capacity() > kViewsKept) views.shrink_to_fit();
  if (!inline_words.empty()) inline_words.clear();
}

Parser::Status Parser::fail(std::string_view problem) {
  problem_ = problem;
  return Status::kMalformed;
}

std::string Parser::error() const {
  if (problem_ != kExpectedBulk) return fmt::format("ERR Protocol error: {}", problem_);
  return fmt::format("ERR Protocol error: {} '{}'", problem_, unexpected_);
}

Parser::Status Parser::parse_odd_length(const char*& at, const char* end, int64_t& length,
                                        const Problems& problems) {
  const std::string_view rest(at + 1, end);
  const size_t line_end = rest.substr(0, kMaxLine).find('\r');
  if (line_end == std::string_view::npos) {
    return rest.size() >= kMaxLine ? fail(problems.too_long) : Status::kIncomplete;
  }
  if (line_end + 2 > rest.size()) return Status::kIncomplete;
  const auto number = parse_integer(rest.substr(0, line_end));
  if (!number) return fail(problems.invalid);
  length = *number;
  at += line_end + 3;
  return Status::kComplete;
}

// Parses a line such as "$12\r\n". Like Redis, it does not look at the byte after the '\r'.
[[gnu::always_inline]] inline Parser::Status Parser::parse_length(const char*& at, const char* end,
                                                                  int64_t& length,
                                                                  const Problems& problems) {
  if (end - at >= 5) [[likely]] {
    const unsigned first = digit_value(at[1]);
    const unsigned second = digit_value(at[2]);
    if (first <= 9 && at[2] == '\r') {
      length = first;
      at += 4;
      return Status::kComplete;
    }
    if (first - 1 <= 8 && second <= 9 && at[3] == '\r') {
      length = first * 10 + second;
      at += 5;
      return Status::kComplete;
    }
  }
  // Copies, so that the caller's variables can stay in registers.
  const char* odd_at = at;
  int64_t odd_length = 0;
  const Status status = parse_odd_length(odd_at, end, odd_length, problems);
  at = odd_at;
  length = odd_length;
  return status;
}

template <class Sink>
[[gnu::always_inline]] inline Parser::Status Parser::parse_bulks(std::string_view input,
                                                                 const char*& at, int64_t count,
                                                                 const ParseLimits& limits,
                                                                 Sink sink) {
  static constexpr Problems kProblems{"too big bulk count string", "invalid bulk length",
                                      "unauthenticated bulk length"};
  const char* const end = input.data() + input.size();
  const int64_t longest = limits.authenticated ? limits.max_bulk_length : kMaxBulkLengthBeforeAuth;
  for (; count > 0; --count) {
    const char* body = at;
    int64_t length = 0;
    if (at == end) break;
    if (*at != '$') {
      unexpected_ = *at;
      return fail(kExpectedBulk);
    }
    const Status status = parse_length(body, end, length, kProblems);
    if (status == Status::kMalformed) return status;
    if (status == Status::kIncomplete) break;
    if (static_cast<uint64_t>(length) > static_cast<uint64_t>(longest)) {
      const bool invalid = length < 0 || length > limits.max_bulk_length;
      return fail(invalid ? kProblems.invalid : kProblems.unauthenticated);
    }
    if (end - body < length + 2) break;
    sink(body, static_cast<size_t>(length));
    at = body + length + 2;
  }
  if (count <= 0) return Status::kComplete;
  checked_ = static_cast<size_t>(at - input.data());
  missing_ = count;
  return Status::kIncomplete;
}

[[gnu::always_inline]] inline Parser::Status Parser::parse_array(
    std::string_view& input, const ParseLimits& limits, std::vector<std::string_view>& views) {
  static constexpr Problems kProblems{"too big mbulk count string", "invalid multibulk length",
                                      "unauthenticated multibulk length"};
  const char* at = input.data();
  int64_t count = 0;
  Status status = parse_length(at, at + input.size(), count, kProblems);
  if (status != Status::kComplete) return status;
  if (count > kMaxArgumentsBeforeAuth) {
    if (count > kMaxArguments) return fail(kProblems.invalid);
    if (!limits.authenticated) return fail(kProblems.unauthenticated);
  }
  const size_t views_before = views.size();
  status = parse_bulks(input, at, count, limits,
                       [&](const char* body, size_t length) { views.emplace_back(body, length); });
  if (status == Status::kComplete) {
    input.remove_prefix(static_cast<size_t>(at - input.data()));
  } else {
    views.resize(views_before);
  }
  return status;
}

[[gnu::noinline]] Parser::Status Parser::parse_inline(std::string_view& input,
                                                      ParsedArguments& arguments) {
  const size_t line_end = input.substr(0, kMaxLine + 1).find('\n');
  if (line_end == std::string_view::npos) {
    return input.size() > kMaxLine ? fail("too big inline request") : Status::kIncomplete;
  }
  auto words = split_words(input.substr(0, line_end));
  if (!words) return fail("unbalanced quotes in request");
  input.remove_prefix(line_end + 1);
  if (words->empty()) return Status::kComplete;
  for (const std::string& word : arguments.inline_words.emplace_back(std::move(*words))) {
    arguments.views.emplace_back(word);
  }
  return Status::kComplete;
}

Parser::Status Parser::parse(std::string_view& input, const ParseLimits& limits,
                             ParsedArguments& arguments) {
  if (input.empty()) return Status::kIncomplete;
  if (input[0] != '*') return parse_inline(input, arguments);
  if (checked_ != 0) [[unlikely]] {
    // The bytes may have moved, so the views are made only once all of them are there.
    const char* at = input.data() + checked_;
    const Status status = parse_bulks(input, at, missing_, limits, [](const char*, size_t) {});
    if (status != Status::kComplete) return status;
    checked_ = 0;
  }
  return parse_array(input, limits, arguments.views);
}

}  // namespace pith::resp
