#include "spool/sync_schedule.hpp"

#include <doctest/doctest.h>

namespace spillway::test {
namespace {

// A log with an interval of one second, just after its first sync.
struct Syncs {
  Syncs() { schedule.sync_started(now); }

  void pass(Millis time) {
    for (const Instant end = now + time; now < end; now += 1ms) {
      if (schedule.due(1s).value_or(Instant::max()) > now) continue;
      schedule.sync_started(now);
      ++count;
    }
  }
  void append(std::uint64_t lines = 1) {
    position.tail += lines;
    schedule.note_position(position, now);
  }
  void deliver() {
    position.committed = position.tail;
    schedule.note_position(position, now);
  }
  void trickle(int seconds) {
    for (; seconds > 0; --seconds) {
      append();
      pass(700ms);
      deliver();
      pass(300ms);
    }
  }

  Instant now = Instant(1h);
  Position position;
  SyncSchedule schedule{position, now};
  int count = 0;
};

TEST_CASE_FIXTURE(Syncs,
                  "a line that waits is synced at exactly the interval, counted from its own arrival") {
  append();
  pass(600ms);
  deliver();
  append();
  CHECK(schedule.due(1s) == now + 1s);
  pass(1001ms);
  CHECK_FALSE(schedule.due(1s));
}

TEST_CASE_FIXTURE(Syncs,
                  "a trickle that is delivered in time is synced about twice a minute, and then never") {
  trickle(60);
  CHECK(count == 2);
  pass(30s);
  CHECK_FALSE(schedule.due(1s));
}

TEST_CASE_FIXTURE(Syncs, "while the disk holds an older line as waiting, a delivered line is synced too") {
  append();
  pass(1001ms);
  REQUIRE(count == 1);
  deliver();
  append();
  deliver();
  CHECK(schedule.due(1s) <= now + 1s);
}

TEST_CASE_FIXTURE(Syncs, "one late delivery does not leave a trickle syncing each line") {
  append();
  pass(1100ms);
  trickle(20);
  CHECK(count == 2);
}

TEST_CASE_FIXTURE(Syncs, "many deliveries, a failed sync and a start are each synced within the interval") {
  append(50'000);
  deliver();
  CHECK(schedule.due(1s) == now + 1s);
  schedule.sync_started(now);
  schedule.sync_failed(now);
  CHECK(schedule.due(1s) == now + 1s);
  CHECK(SyncSchedule(position, now).due(1s) == now + 1s);
}

}  // namespace
}  // namespace spillway::test
