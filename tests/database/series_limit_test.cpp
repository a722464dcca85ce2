#include "database/series_limit.hpp"

#include <doctest/doctest.h>

#include "spool/checked_file.hpp"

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

struct Restarted : Limited {
  // The machine boots anew, so its steady clock starts somewhere else.
  void restart_after(std::chrono::minutes pause) {
    limit.save(*spool, clocks);
    wall += pause;
    now = Instant(3h);
    limit.set_max(std::nullopt);
    limit.set_max(2);
    limit.load(*spool, clocks);
  }

  std::unique_ptr<Storage> spool = memory_storage();
  WallTime wall = WallTime(500'000h);
  Clocks clocks{.steady = [this] { return now; }, .wall = [this] { return wall; }};
};

TEST_CASE_FIXTURE(Restarted, "after a restart each measurement has the series that it had") {
  admits(1, 10);
  admits(1, 11);
  admits(2, 20);
  restart_after(1min);
  CHECK_FALSE(admits(1, 12));
  CHECK(admits(1, 10));
  CHECK(admits(1, 11));
  CHECK(admits(2, 21));
  CHECK_FALSE(admits(2, 22));
}

TEST_CASE_FIXTURE(Restarted, "the time of a stop counts towards a series' silent day") {
  admits(1, 10);
  now += 20h;
  admits(1, 11);
  restart_after(5h);
  CHECK(admits(1, 12));
  CHECK_FALSE(admits(1, 10));
  CHECK(admits(1, 11));
}

TEST_CASE_FIXTURE(Restarted, "a clock that is behind at the start costs no series its place") {
  admits(1, 10);
  admits(1, 11);
  SUBCASE("by a minute") {
    restart_after(-1min);
  }
  SUBCASE("because it is not set") {
    restart_after(-500'000h);
  }
  CHECK_FALSE(admits(1, 12));
  CHECK(admits(1, 10));
}

TEST_CASE_FIXTURE(Restarted, "the file of known series is as the manual shows, and goes with the limit") {
  admits(0x0102030405060708, 0x0a0b0c0d0e0f);
  now += 2h;
  limit.save(*spool, clocks);
  using namespace std::string_view_literals;
  CHECK(read_checked(*spool, "known-series") ==
        "\x20\xa1\x07\0\0\0\0\0"
        "\x08\x07\x06\x05\x04\x03\x02\x01\x01\0\0\0\x0f\x0e\x0d\x0c\x0b\x0a\x02\0"sv);

  limit.set_max(std::nullopt);
  limit.save(*spool, clocks);
  CHECK(spool->list().empty());
}

TEST_CASE_FIXTURE(Restarted, "a damaged file of known series starts the count afresh") {
  admits(1, 10);
  admits(1, 11);
  limit.save(*spool, clocks);
  spool->open("known-series", Storage::Access::update)->write(20, "?");
  SeriesLimit next_run{"metrics", 2};
  next_run.load(*spool, clocks);
  CHECK(next_run.admit({.measurement = 1, .series = 12}, now));
}

}  // namespace
}  // namespace spillway
