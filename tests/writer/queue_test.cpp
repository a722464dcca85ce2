#include "writer/rig.hpp"

namespace spillway::test {
namespace {

TEST_CASE_FIXTURE(Rig, "a spool is full at max_bytes, and has room again once lines are delivered") {
  config.spool.max_bytes = 4_KiB;
  config.flush.batch_size = 1000;
  for (start(); !queue->is_full();) add(10);
  CHECK(stats().spool_bytes >= 4_KiB);
  CHECK(stats().spool_bytes < 5_KiB);
  run_for(0ms);  // Neither size nor timer has come, but senders are waiting.
  CHECK_FALSE(queue->is_full());
  CHECK(stats().spool_bytes == 0);
}

TEST_CASE_FIXTURE(Rig, "without a spool, ten times batch_size lines may wait behind the batch in flight") {
  config.spool = SpoolConfig::memory_only();
  answer_with(unavailable);
  add(10);
  run_for(0ms);
  add(99);
  CHECK_FALSE(queue->is_full());
  add(1);
  CHECK(queue->is_full());
}

TEST_CASE_FIXTURE(Rig, "the age of the oldest pending line follows the head of the queue") {
  server = [&](std::string_view body) { return body.contains(line_numbered(0)) ? written : unavailable; };
  add(100);
  elapsed += 700ms;
  add(10);
  CHECK(stats().oldest_pending_ms == 700);
  run_for(100ms);
  CHECK(stats().oldest_pending_ms == 100);
}

TEST_CASE_FIXTURE(Rig,
                  "lines past max_age_ms are stepped over, and entered once however many retries follow") {
  config.spool.max_age = 10s;
  answer_with(unavailable);
  add(10);
  run_for(8s);
  add(10);
  run_for(6s);
  answer_with(written);
  run_for(3s);
  CHECK(accepted == lines_numbered(10, 20));
  CHECK(stats().lines_skipped[Reason::expired] == 10);
  CHECK(reporter.stats().counted == 1);
}

TEST_CASE_FIXTURE(Rig, "with drop_oldest, that age is the one of the oldest line that is left") {
  config.spool = {.max_bytes = 4_KiB, .drop_oldest = true};
  answer_with(unavailable);
  add(10);
  run_for(10min);
  while (added < 1000) add(10);
  elapsed += 5ms;
  CHECK(stats().oldest_pending_ms == 5);
}

TEST_CASE_FIXTURE(Rig, "a step of the wall clock expires nothing, and lines still expire in their time") {
  config.spool.max_age = 1h;
  clock_step = 20'000 * 24h;
  answer_with(unavailable);
  add(10);
  run_for(20min);
  SUBCASE("forwards") {
    clock_step += 2000 * 24h;
  }
  SUBCASE("backwards") {
    clock_step -= 24h;
  }
  add(10);
  run_for(30min);
  CHECK(stats().lines_pending == 20);
  CHECK(stats().oldest_pending_ms == 50 * 60'000);
  run_for(20min);
  CHECK(stats().lines_pending == 10);
}

TEST_CASE_FIXTURE(Rig, "a step of the wall clock expires nothing after a restart either") {
  config.spool.max_age = 1h;
  clock_step = 20'000 * 24h;
  answer_with(unavailable);
  add(10);
  run_for(20min);
  clock_step += 30 * 24h;
  SUBCASE("a crash, after a line has shown the step") {
    add(1);
  }
  SUBCASE("a stop") {
    queue->save_clock();
  }
  for (int restart = 0; restart < 2; ++restart) {
    elapsed += 10min;  // The time in which spillway is down counts.
    start();
  }
  run_for(10min);
  CHECK(stats().lines_pending == added);
  CHECK(stats().oldest_pending_ms == 50 * 60'000);
  run_for(20min);
  CHECK(stats().lines_pending == added - 10);
}

TEST_CASE_FIXTURE(Rig, "lines from a run whose clock was never set are as old as the present run") {
  config.spool.max_age = 1h;
  answer_with(unavailable);
  add(10);
  clock_step = 20'000 * 24h;
  start();
  run_for(50min);
  CHECK(stats().lines_pending == 10);
  run_for(20min);
  CHECK(stats().lines_pending == 0);
}

TEST_CASE_FIXTURE(Rig, "lines do not expire during an attempt") {
  config.spool = {.max_bytes = 4_KiB, .drop_oldest = true};
  Answer first_answer = written;
  SUBCASE("that succeeds") {}
  SUBCASE("that fails") {
    first_answer = unavailable;
  }
  server = [&](std::string_view) {
    if (requests.size() > 1) return written;
    while (added < 1000) add(10);
    CHECK_FALSE(queue->is_full());
    CHECK(stats().spool_bytes <= 4_KiB);
    return first_answer;
  };
  std::optional<Fate> fate;
  add(10, [&](const Fate& told) { fate = told; });
  run_for(1min);
  CHECK(fate.value().reason.has_value() == (first_answer.outcome != Outcome::written));
  CHECK(accepted.starts_with(lines_numbered(0, 10)) == (first_answer.outcome == Outcome::written));
  CHECK(accepted.ends_with(lines_numbered(900, 1000)));
  CHECK(stats().lines_delivered == accepted.size() / line_bytes);
  CHECK(stats().lines_skipped[Reason::expired] == 1000 - stats().lines_delivered);
}

TEST_CASE_FIXTURE(Rig, "a damaged record is counted with its exact size, and its neighbours arrive") {
  for (int record = 0; record < 3; ++record) add(4);
  disk.open(segment_name(0), Storage::Access::write)->write(RecordHeader::size + 4 * line_bytes + 3, "?");
  start();
  run_for(5s);
  CHECK(accepted == lines_numbered(0, 4) + lines_numbered(8, 12));
  CHECK(stats().lines_skipped[Reason::corrupt] == 4);
}

TEST_CASE("property: under any mix of faults each line is delivered, dead or expired, exactly once") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Rig rig;
    rig.config.spool = {.max_bytes = 4_KiB, .drop_oldest = true, .max_age = 3s};
    rig.config.flush.max_retries = 3;
    std::size_t awaited = 0;
    std::size_t wrong_fates = 0;
    const auto add_some = [&] {
      ++awaited;
      const std::uint64_t lines = 1 + random() % 60;
      rig.add(lines, [&, text = lines_numbered(rig.added, rig.added + lines)](const Fate& fate) {
        --awaited;
        wrong_fates += rig.accepted.contains(text) == fate.reason.has_value() ? 1 : 0;
      });
    };
    rig.server = [&](std::string_view) {
      if (random() % 8 == 0 && rig.added < 5000) add_some();
      return std::array{
          written, written, written, unavailable, unavailable, unauthorized, bad_data}[random() % 7];
    };
    for (int step = 0; step < 50; ++step) {
      add_some();
      rig.run_for(Millis(random() % 1000));
    }
    rig.run_for(1h);

    const DatabaseStats stats = rig.stats();
    const std::vector<std::string_view> delivered = split_lines(rig.accepted);
    REQUIRE(std::ranges::adjacent_find(delivered, std::greater_equal()) == delivered.end());
    REQUIRE(stats.lines_delivered == delivered.size());
    REQUIRE(stats.dead_letters ==
            stats.lines_skipped[Reason::rejected] + stats.lines_skipped[Reason::retries_exhausted]);
    REQUIRE(stats.lines_skipped[Reason::corrupt] == 0);
    REQUIRE(stats.lines_pending == 0);
    REQUIRE(awaited == 0);
    REQUIRE(wrong_fates == 0);
  }
}

}  // namespace
}  // namespace spillway::test
