#include "database/series_limit.hpp"

#include <doctest/doctest.h>

namespace spillway {
namespace {

struct Limited {
  bool admits(std::uint64_t measurement, std::uint64_t series) {
    return limit.admit({.measurement = measurement, .series = series}, now);
  }

  SeriesLimit limit{"metrics", 2};
  Instant now = Instant(65'530h);  // Its count of hours wraps around soon after.
};

TEST_CASE_FIXTURE(Limited, "each measurement has so many series, and known ones go on") {
  CHECK(admits(1, 10));
  CHECK(admits(1, 11));
  CHECK_FALSE(admits(1, 12));
  CHECK(admits(1, 10));
  CHECK(admits(2, 12));
}

TEST_CASE_FIXTURE(Limited, "a series keeps its place while it reports, and loses it after a silent day") {
  admits(1, 10);
  admits(1, 11);
  now += 24h;
  CHECK_FALSE(admits(1, 12));
  CHECK(admits(1, 10));
  now += 1h;
  CHECK(admits(1, 12));
  CHECK_FALSE(admits(1, 11));
  CHECK(admits(1, 10));
}

TEST_CASE_FIXTURE(Limited, "a lower limit keeps the known series, and a higher one makes places at once") {
  admits(1, 10);
  admits(1, 11);
  limit.set_max(1);
  CHECK(admits(1, 11));
  CHECK_FALSE(admits(1, 12));
  limit.set_max(3);
  CHECK(admits(1, 12));
}

TEST_CASE_FIXTURE(Limited, "a flood of measurements is let through, and frees none that is at its limit") {
  admits(0, 10);
  admits(0, 11);
  std::size_t admitted = 0;
  for (std::uint64_t junk = 1; junk <= 3 * SeriesLimit::max_measurements; ++junk) {
    admitted += admits(junk, junk) ? 1 : 0;
  }
  CHECK(admitted == 3 * SeriesLimit::max_measurements);
  CHECK_FALSE(admits(0, 12));
  CHECK(admits(0, 11));
}

}  // namespace
}  // namespace spillway
