#include "spool/totals_file.hpp"

#include <doctest/doctest.h>

#include "spool/logs.hpp"

namespace spillway::test {
namespace {

TEST_CASE("totals add up over runs, keep their start, and stay as they were closed") {
  Totals run{.lines_delivered = 5, .dead_letters_evicted = 1};
  run.lines_skipped[Reason::expired] = 2;
  const auto disk = memory_storage();
  TotalsFile(borrow(*disk), WallTime(100s)).store(run);
  TotalsFile second(borrow(*disk), WallTime(200s));
  second.close(run);
  second.store({});

  const Totals sum = TotalsFile(borrow(*disk), WallTime(300s)).lifetime(run);
  CHECK(WallClock::to_time_t(sum.since) == 100);
  CHECK(sum.lines_delivered == 15);
  CHECK(sum.lines_skipped[Reason::expired] == 6);
  CHECK(sum.dead_letters_evicted == 3);
}

TEST_CASE("damaged totals start again from zero, and are mended by the next write") {
  for (const std::string& text : {std::string("[1]"), std::string(2000, '{'),
                                  std::string(R"({"lines_skipped":7,"lines_delivered":-1})")}) {
    const auto disk = memory_storage();
    overwrite(*disk, TotalsFile::file_name, text);
    TotalsFile(borrow(*disk), WallTime()).store({.lines_delivered = 3});
    CHECK(TotalsFile(borrow(*disk), WallTime()).lifetime({}).lines_delivered == 3);
  }
}

}  // namespace
}  // namespace spillway::test
