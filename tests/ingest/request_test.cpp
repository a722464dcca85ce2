#include "ingest/http/request.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/gzip.hpp"
#include "ingest/memory_budget.hpp"

namespace spillway {
namespace {

// Gives the parser `step` more bytes whenever it asks.
std::string body_of(std::string_view request, std::size_t step) {
  RequestParser parser(32_MiB);
  std::string body;
  std::string_view given = request.substr(0, 0);
  while (true) {
    const RequestParser::Event event = parser.parse(given);
    REQUIRE(event != RequestParser::Event::failed);
    if (event == RequestParser::Event::complete) return body;
    if (event == RequestParser::Event::body) {
      REQUIRE(parser.body().size() <= 64_KiB);
      body += parser.body();
    } else if (event == RequestParser::Event::needs_more) {
      REQUIRE(given.end() != request.end());
      given = request.substr(given.begin() - request.begin(), given.size() + step);
    }
  }
}

TEST_CASE(
    "a body comes out whole and in small pieces, however its bytes are cut and however well it is packed") {
  std::string text;
  for (int line = 0; line < 20'000; ++line) text += fmt::format("m v={} 1\n", line);
  text += std::string(1_MiB, '\n');
  ByteBuffer packed;
  gzip(text, packed);
  const auto request = [](std::string_view encoding, std::string_view body) {
    return fmt::format("POST /write HTTP/1.1\r\nContent-Encoding: {}\r\nContent-Length: {}\r\n\r\n{}",
                       encoding, body.size(), body);
  };
  for (const std::size_t step : {37UL, 5000UL, 10'000'000UL}) {
    CAPTURE(step);
    CHECK((body_of(request("identity", text), step) == text));
    CHECK((body_of(request("gzip", packed.view()), step) == text));
  }
}

TEST_CASE("past the memory budget the largest claim goes, unless it is nearly alone") {
  MemoryBudget budget;
  int evictions = 0;
  MemoryBudget::Claim small(budget, [] { FAIL("the smaller claim was evicted"); });
  MemoryBudget::Claim large(budget, [&] {
    ++evictions;
    large.set(0);
  });
  large.set(MemoryBudget::limit + 1);
  small.set(MemoryBudget::room_for_others);
  budget.enforce();
  CHECK(evictions == 0);
  small.set(MemoryBudget::room_for_others + 1);
  budget.enforce();
  CHECK(evictions == 1);
}

}  // namespace
}  // namespace spillway
