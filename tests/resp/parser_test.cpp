#include "pith/resp/parser.h"

#include <gtest/gtest.h>

#include "pith/base/random.h"

#include "harness/reply.h"

namespace pith::resp {
namespace {

using testing::Words;
constexpr ParseLimits kLimits{1 << 20, true};

TEST(Parser, GivesTheSameRequestsHoweverTheBytesAreCut) {
  Random random(1);
  std::vector<Words> sent(400);
  std::string stream;
  for (Words& request : sent) {
    const bool is_inline = random.below(5) == 0;
    request.resize(1 + random.below(14));
    for (std::string& word : request) {
      word.assign(1 + random.below(random.below(4) == 0 ? 1200 : 12),
                  is_inline ? 'a' : "\r\n$*"[random.below(4)]);
      if (is_inline) stream += word + " ";
    }
    stream += is_inline ? "\r\n" : testing::encode(request);
  }
  for (const uint64_t longest_piece : {1, 7, 5000}) {
    Parser parser;
    std::vector<Words> received;
    std::string pending;
    for (size_t at = 0; at < stream.size();) {
      const std::string piece = stream.substr(at, 1 + random.below(longest_piece));
      at += piece.size();
      // An exact copy, so that a sanitizer sees any read past the end.
      pending += piece;
      const std::vector<char> bytes(pending.begin(), pending.end());
      std::string_view input(bytes.data(), bytes.size());
      ParsedArguments arguments;
      for (; parser.parse(input, kLimits, arguments) == Parser::Status::kComplete;
           arguments.clear()) {
        received.emplace_back(arguments.views.begin(), arguments.views.end());
      }
      ASSERT_TRUE(arguments.views.empty());
      pending = std::string(input);
    }
    EXPECT_EQ(received, sent);
  }
}

std::string outcome(std::string_view input, ParseLimits limits = kLimits) {
  Parser parser;
  ParsedArguments arguments;
  const Parser::Status status = parser.parse(input, limits, arguments);
  if (status == Parser::Status::kMalformed) return parser.error().substr(20);
  return status == Parser::Status::kComplete ? "complete" : "incomplete";
}

TEST(Parser, Limits) {
  EXPECT_EQ(outcome("*2147483647\r\n$1048576\r\n"), "incomplete");
  EXPECT_EQ(outcome("*1\r\n$1048577\r\n"), "invalid bulk length");
  EXPECT_EQ(outcome("*1\r\n$09\r\n"), "invalid bulk length");
  EXPECT_EQ(outcome("*1\r\n$" + std::string(70000, '1')), "too big bulk count string");
  EXPECT_EQ(outcome("*1\r\n:1\r\n"), "expected '$', got ':'");
  EXPECT_EQ(outcome("*10\r\n$16384\r\n", {1 << 20, false}), "incomplete");
  EXPECT_EQ(outcome("*11\r\n", {1 << 20, false}), "unauthenticated multibulk length");
}

}  // namespace
}  // namespace pith::resp
