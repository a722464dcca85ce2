#include <doctest/doctest.h>

#include "spool/logs.hpp"

namespace spillway::test {
namespace {

using Sizes = std::vector<std::uint64_t>;

struct Batches {
  // Records hold four lines, so that larger writes span several.
  void add(std::uint64_t lines, bool as_one_write) {
    RecordBuffer records;
    records.set_record_bytes(4 * line_bytes);
    if (as_one_write) records.begin_write();
    for (; lines > 0; --lines) records.add_line(line_numbered(tail++));
    log.write(records, WallTime(), 300);
    log.publish();
  }

  Sizes sizes(const BatchLimits& limits) const {
    LogCursor cursor = cursor_of(log);
    Sizes result;
    for (BatchText batch; batch.end < tail; result.push_back(batch.lines())) {
      const LineNumber from = batch.end;
      read_batch(cursor, from, tail, limits, batch);
      REQUIRE(batch.text.view() == lines_numbered(from, batch.end));
    }
    return result;
  }

  SegmentLog log{memory_storage()};
  LineNumber tail = 0;
};

TEST_CASE_FIXTURE(Batches, "a flush takes all that waits, up to the line bound") {
  add(3, false);
  add(22, false);
  CHECK(sizes({.max_lines = 10, .max_bytes = 1_MiB}) == Sizes{10, 10, 5});
}

TEST_CASE_FIXTURE(Batches, "a flush stays within max_batch_bytes, but takes at least one line") {
  add(7, false);
  CHECK(sizes({.max_lines = 100, .max_bytes = 3 * line_bytes + 1}) == Sizes{3, 3, 1});
  CHECK(sizes({.max_lines = 100, .max_bytes = 1}) == Sizes(7, 1));
  CHECK(sizes({.max_lines = 100, .max_bytes = 1, .min_lines = 3}) == Sizes{3, 3, 1});
}

TEST_CASE_FIXTURE(Batches, "one write stays in one request, across the line bound") {
  add(8, true);
  add(25, true);
  add(2, true);
  CHECK(sizes({.max_lines = 10, .max_bytes = 1_MiB}) == Sizes{33, 2});
}

TEST_CASE_FIXTURE(Batches, "a write that would pass max_batch_bytes waits for the next request") {
  add(5, false);
  add(18, true);
  CHECK(sizes({.max_lines = 100, .max_bytes = 20 * line_bytes}) == Sizes{5, 18});
}

TEST_CASE_FIXTURE(Batches, "only max_batch_bytes splits a write") {
  add(25, true);
  add(3, true);
  CHECK(sizes({.max_lines = 100, .max_bytes = 10 * line_bytes}) == Sizes{10, 10, 8});
}

}  // namespace
}  // namespace spillway::test
