// Any response, read as the answer to three lines.

#include <algorithm>
#include <array>

#include "fuzz/input.hpp"
#include "upstream/interpret.hpp"

namespace spillway::test {
namespace {

void fuzz(Input input) {
  constexpr std::array statuses{400, 400, 422, 500, 200, 201, 204, 302, 401, 404, 413, 418, 429, 503, 0};
  Response response{.status = statuses.at(input.byte() % statuses.size())};
  response.retry_after = input.take(input.byte() % 32);
  response.body = input.rest();
  const Answer answer = interpret(response, "m v=1 1\nm s=\"a\nb\" 2\nm v=3i 3\n", WallTime());

  require(response.status != 204 || answer.outcome == Outcome::written, "a 204 means written");
  require(answer.retry_after >= 0ms && answer.retry_after <= 10min, "the wait is bounded");
  require(response.status < 500 || answer.outcome != Outcome::refused, "a 5xx refuses no line");
  const std::vector<NamedLine>& named = answer.complaint.named;
  require(named.empty() || answer.outcome == Outcome::refused, "only a refusal names lines");
  require(named.empty() || named.back().index < 3, "a named line was sent");
  require(std::ranges::adjacent_find(named, std::greater_equal(), &NamedLine::index) == named.end(),
          "lines are named once, and in order");
}

}  // namespace
}  // namespace spillway::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spillway::test::fuzz({data, size});
  return 0;
}
