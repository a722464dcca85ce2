#include "queue/account.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace spillway::test {
namespace {

TEST_CASE("held lines stay pending when they are dropped, and expire when they are released") {
  Account account({.committed = 0, .tail = 10});
  account.hold({2, 4});
  CHECK(account.drop_before(6).numbers() == std::vector<LineNumber>{0, 1, 4, 5});
  CHECK(account.head() == 2);
  CHECK(account.release(LineSet({2, 4})).size() == 2);
  CHECK(account.head() == 6);
  CHECK(account.pending() == 4);
}

TEST_CASE("property: whenever lines are dropped during requests, each is accounted for exactly once") {
  std::mt19937 random(1);
  Account account({});
  std::vector<int> times_counted;
  std::vector<LineRange> held;
  const auto count = [&](const LineSet& lines) {
    for (const LineNumber line : lines.numbers()) ++times_counted.at(line);
  };
  const auto between = [&](LineNumber low, LineNumber high) { return low + random() % (high - low + 1); };

  for (int step = 0; step < 5000; ++step) {
    account.append(random() % 5);
    times_counted.resize(account.tail());
    if (random() % 4 == 0) count(account.drop_before(between(0, account.tail())));

    const LineNumber from = std::max(account.first_stored(), held.empty() ? 0 : held.back().end);
    const LineRange lines{from, between(from, account.tail())};
    if (!lines.empty() && random() % 2 == 0) account.hold(held.emplace_back(lines));
    if (held.empty() || random() % 2 == 0) continue;
    if (held.front().first == account.head() && random() % 2 == 0) {
      REQUIRE(account.settle_before(held.front().end) == held.front().size());
      count(LineSet(held.front()));
    } else {
      count(account.release(LineSet(held.front())));
    }
    held.erase(held.begin());
  }
  CHECK(std::ranges::max(times_counted) == 1);
  CHECK(std::ranges::count(times_counted, 0) == account.pending());
}

}  // namespace
}  // namespace spillway::test
