#include "queue/tally.hpp"

#include <doctest/doctest.h>

#include <random>
#include <utility>
#include <vector>

namespace spillway::test {
namespace {

TEST_CASE("a lease on no lines, renewed after they were dropped, counts nothing twice") {
  Tally tally({.committed = 0, .tail = 10});
  tally.lease(0);
  CHECK(tally.drop_before(4).lines == 4);
  CHECK(tally.lease(0).lines == 0);
  CHECK(tally.pending() == 6);
}

TEST_CASE("property: whenever lines are dropped during an attempt, each is accounted for exactly once") {
  std::mt19937 random(1);
  Tally tally({});
  std::vector<int> times_counted;
  const auto count = [&](Tally::Stretch stretch) {
    for (std::uint64_t line = 0; line < stretch.lines; ++line) ++times_counted.at(stretch.first + line);
  };
  const auto between = [&](LineNumber low, LineNumber high) { return low + random() % (high - low + 1); };
  const auto let_input_come = [&] {
    tally.append(random() % 3);
    times_counted.resize(tally.tail());
    if (random() % 2 == 0) count(tally.drop_before(between(tally.head(), tally.tail())));
    REQUIRE(std::cmp_equal(std::ranges::count(times_counted, 0), tally.pending()));
  };

  for (int attempt = 0; attempt < 1000; ++attempt) {
    const LineNumber first = tally.head();
    const LineNumber wanted = between(first, tally.tail());
    count(tally.lease(wanted));
    let_input_come();
    const LineNumber read = between(first, wanted);
    count(tally.lease(read));
    let_input_come();
    const LineNumber done = std::max(between(first, read), tally.head());
    count({tally.head(), done - tally.head()});
    count(tally.settle(done));
    let_input_come();
  }
  CHECK(std::ranges::max(times_counted) == 1);
}

}  // namespace
}  // namespace spillway::test
