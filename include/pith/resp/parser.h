#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace pith::resp {

/// The arguments of consecutive requests. They are views into the input, except for the words of
/// inline commands, which are kept here.
struct ParsedArguments {
  std::vector<std::string_view> views;
  std::deque<std::vector<std::string>> inline_words;

  /// Forgets the arguments, and the memory that an unusually long request took.
  void clear();
};

struct ParseLimits {
  int64_t max_bulk_length;
  bool authenticated;  // If not, a request has at most 10 arguments of 16 KiB.
};

/// Turns bytes into requests: RESP arrays of bulk strings, or inline commands. It allocates nothing
/// for a length that is only announced, and remembers how far it checked a request that arrives in
/// pieces, so the total work is linear.
class Parser {
 public:
  enum class Status : uint8_t { kComplete, kIncomplete, kMalformed };

  /// Parses the request at the start of `input`.
  /// - kComplete: its arguments, if it has any, were added, and `input` has moved past it.
  /// - kIncomplete: call again with the same bytes followed by more.
  /// - kMalformed: error() says why, and the connection must end.
  Status parse(std::string_view& input, const ParseLimits& limits, ParsedArguments& arguments);

  /// The error reply for the latest kMalformed.
  std::string error() const;

  /// Forgets the progress within an incomplete request.
  void reset() { checked_ = 0; }

 private:
  struct Problems {
    std::string_view too_long;
    std::string_view invalid;
    std::string_view unauthenticated;
  };

  Status parse_array(std::string_view& input, const ParseLimits& limits,
                     std::vector<std::string_view>& views);
  Status parse_inline(std::string_view& input, ParsedArguments& arguments);
  template <class Sink>
  Status parse_bulks(std::string_view input, const char*& at, int64_t count,
                     const ParseLimits& limits, Sink sink);
  Status parse_length(const char*& at, const char* end, int64_t& length, const Problems& problems);
  Status parse_odd_length(const char*& at, const char* end, int64_t& length,
                          const Problems& problems);
  Status fail(std::string_view problem);

  size_t checked_ = 0;   // Bytes of the incomplete request that are known to be good.
  int64_t missing_ = 0;  // Its arguments after those bytes.
  std::string_view problem_;
  char unexpected_ = 0;
};

}  // namespace pith::resp
