// How old waiting lines are, and when they expire.

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

TEST_CASE("lines that expire in an outage are not reported as flushed, nor the outage as over") {
  const FakeUpstream upstream({.up = false});
  const Daemon daemon({.url = upstream.url(), .database = "spool: {max_age_ms: 300}"});
  enqueue(daemon, numbered_lines(5));
  daemon.wait_for_database("lines_skipped/expired", 5);
  const Response response = daemon.admin("POST", "/flush");
  CHECK(response.status == 502);
  CHECK(response.body == Containing{"max_age_ms"});
  CHECK(daemon.log() != Containing{"delivering again"});
}

TEST_CASE("with drop_oldest, oldest_pending_ms is the age of a line that still waits") {
  const FakeUpstream upstream({.up = false});
  const Daemon daemon({.url = upstream.url(),
                       .database = "base_retry_delay_ms: 3600000, max_retry_delay_ms: 3600000, "
                                   "spool: {max_bytes: 64KiB, when_full: drop_oldest}"});
  enqueue(daemon, numbered_lines(5));
  wait_until("the first lines to age", [&] { return daemon.database("oldest_pending_ms") > 500; });
  const auto flood_began = std::chrono::steady_clock::now();
  enqueue(daemon, numbered_lines(20'000, 6));
  wait_until("the first lines to be dropped", [&] { return daemon.database("lines_skipped/expired") > 5; });
  const std::chrono::milliseconds age(daemon.database("oldest_pending_ms"));
  CHECK(age <= std::chrono::steady_clock::now() - flood_began + 10ms);
}

// The sanitizers do not start behind a preloaded library.
TEST_CASE("a correction of the clock by 2,000 days expires nothing, also after a restart" *
          doctest::test_suite("heavy")) {
  const TempDirectory folder;
  write_file(folder / "offset", "-2000d");
  FakeUpstream upstream({.up = false});
  Daemon daemon({.url = upstream.url(), .database = "spool: {max_age_ms: 604800000}"},
                {.environment = {{"LD_PRELOAD", "/usr/$LIB/faketime/libfaketimeMT.so.1"},
                                 {"FAKETIME_TIMESTAMP_FILE", folder / "offset"},
                                 {"FAKETIME_NO_CACHE", "1"},
                                 {"FAKETIME_DONT_FAKE_MONOTONIC", "1"}}});
  const auto year_of_last_error = [&] {
    return daemon.stats()["databases/metrics/last_error/time"].text().substr(0, 4);
  };
  enqueue(daemon, numbered_lines(10));
  daemon.wait_for_state("retrying");
  const std::string before = year_of_last_error();
  write_file(folder / "offset", "+0");
  wait_until("an attempt under the new time",
             [&] { return year_of_last_error() != before || daemon.database("lines_pending") == 0; });
  daemon.stop();
  daemon.start();

  upstream.start();
  drain(daemon);
  CHECK(upstream.lines() == numbered_lines(10));
}

}  // namespace
}  // namespace spillway::test
