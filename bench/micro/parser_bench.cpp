#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "pith/resp/parser.h"
#include "pith/resp/writer.h"

namespace pith::resp {
namespace {

constexpr int kRequests = 64;

void parse_all(benchmark::State& state, const std::string& request) {
  std::string bytes;
  for (int i = 0; i < kRequests; ++i) bytes += request;
  Parser parser;
  ParsedArguments arguments;
  while (state.KeepRunningBatch(kRequests)) {
    std::string_view input = bytes;
    while (parser.parse(input, {1 << 29, true}, arguments) == Parser::Status::kComplete) {
    }
    benchmark::DoNotOptimize(arguments.views.data());
    arguments.clear();
  }
}
BENCHMARK_CAPTURE(parse_all, get, "*2\r\n$3\r\nGET\r\n$10\r\nkey:123456\r\n");
BENCHMARK_CAPTURE(parse_all, set_of_300_bytes,
                  fmt::format("*3\r\n$3\r\nSET\r\n$10\r\nkey:123456\r\n$300\r\n{:300}\r\n", ""));
BENCHMARK_CAPTURE(parse_all, inline_get, "GET key:123456\r\n");

void write_bulk(benchmark::State& state) {
  const std::string value(static_cast<size_t>(state.range(0)), 'x');
  Writer writer;
  while (state.KeepRunningBatch(kRequests)) {
    for (int i = 0; i < kRequests; ++i) writer.bulk(value);
    writer.buffer().clear();
  }
}
BENCHMARK(write_bulk)->Arg(32)->Arg(4096);

}  // namespace
}  // namespace pith::resp
