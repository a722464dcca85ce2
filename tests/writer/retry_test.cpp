#include "writer/rig.hpp"

namespace spillway::test {
namespace {

struct Outage : Rig {
  Outage() { answer_with(unavailable); }
};

TEST_CASE_FIXTURE(Outage, "retries wait 200, 400, 800 ms and so on, up to the cap") {
  config.flush.max_retry_delay = 2s;
  add(10);
  run_for(7s);
  CHECK(request_times() == Times{0, 200, 600, 1400, 3000, 5000, 7000});
  CHECK(stats().state == WriterState::retrying);
}

TEST_CASE("a retry's delay gets jitter, and does not overflow") {
  Random random(1);
  CHECK(retry_delay({}, 1'000'000, random) == 30s);
  Millis longest{};
  for (int draw = 0; draw < 100; ++draw) {
    longest = std::max(longest, retry_delay({.jitter = 50ms}, 1, random));
  }
  CHECK(longest > 240ms);
  CHECK(longest <= 250ms);
}

TEST_CASE_FIXTURE(Rig, "Retry-After wins only when it is longer") {
  server = [&](std::string_view) {
    return Answer{
        .outcome = Outcome::overloaded, .status = 429, .retry_after = requests.size() == 1 ? 5s : 1ms};
  };
  add(10);
  run_for(5500ms);
  CHECK(request_times() == Times{0, 5000, 5400});
}

TEST_CASE_FIXTURE(Rig, "Retry-After also holds for a request that gave up its text for want of memory") {
  const auto held = buffers->try_take({"other", 16_MiB});
  buffers->await({"other", 16_MiB}, [](const auto&) {});
  answer_with({.outcome = Outcome::overloaded, .status = 429, .retry_after = 5s});
  add(10);
  run_for(6s);
  CHECK(request_times() == Times{0, 5000});
}

TEST_CASE_FIXTURE(Outage, "while a batch waits to retry no other starts, and order is kept") {
  add(10);
  run_for(100ms);
  add(30);
  run_for(1400ms);
  for (const Request& request : requests) CHECK(request.body == lines_numbered(0, 10));
  answer_with(written);
  run_for(2s);
  CHECK(accepted == lines_numbered(0, 40));
  CHECK(stats().state == WriterState::idle);
}

TEST_CASE_FIXTURE(Outage,
                  "a restart sends the unfinished batch again, with the same lines in the same order") {
  add(10);
  run_for(1s);
  answer_with(written);
  start();
  add(5);
  run_for(0ms);
  CHECK(accepted == lines_numbered(0, 15));
  CHECK(stats().lines_recovered == 10);
}

TEST_CASE_FIXTURE(Outage, "a batch gets 1 + max_retries attempts, and then goes to the dead letters") {
  SUBCASE("none") {
    config.flush.max_retries = 0;
  }
  SUBCASE("two") {
    config.flush.max_retries = 2;
  }
  add(10);
  run_for(1min);
  CHECK(requests.size() == 1 + *config.flush.max_retries);
  CHECK(stats().lines_skipped[Reason::retries_exhausted] == 10);
  CHECK(stats().total_errors == 1);
  CHECK(dead_lines() == lines_numbered(0, 10));
}

TEST_CASE_FIXTURE(Rig, "a misconfiguration holds the lines, whatever max_retries says") {
  config.flush.max_retries = 1;
  answer_with(unauthorized);
  add(10);
  run_for(1min);
  CHECK(stats().state == WriterState::misconfigured);
  answer_with(written);
  run_for(1min);
  CHECK(accepted == lines_numbered(0, 10));
}

TEST_CASE_FIXTURE(Rig, "when_misconfigured: dead_letter gives the batch up at once") {
  config.hold_when_misconfigured = false;
  answer_with(unauthorized);
  add(10);
  run_for(1min);
  CHECK(requests.size() == 1);
  CHECK(stats().lines_skipped[Reason::rejected] == 10);
}

TEST_CASE_FIXTURE(Outage, "a stop tries what remains once, without delay") {
  add(10);
  run_for(50ms);
  writer->stop(Instant(elapsed + 5s));
  run_for(0ms);
  CHECK(writer->is_finished());
  CHECK(request_times() == Times{0, 50});
  CHECK(stats().lines_pending == 10);
}

TEST_CASE_FIXTURE(Outage, "an ephemeral spool keeps trying until the deadline") {
  config.spool.ephemeral = true;
  add(1);
  writer->stop(Instant(700ms));
  run_for(1s);
  CHECK(writer->is_finished());
  CHECK(request_times() == Times{0, 200, 400, 600});
}

TEST_CASE_FIXTURE(Rig, "the spool keeps refused lines until their dead letters are stored") {
  dead_letter_disk.before_change = [] { throw std::system_error(std::make_error_code(std::errc::io_error)); };
  answer_with(bad_data);
  add(1);
  run_for(5s);
  CHECK(stats().lines_pending == 1);
  dead_letter_disk.before_change = [] {};
  run_for(1min);
  CHECK(dead_lines() == lines_numbered(0, 1));
  CHECK(stats().lines_pending == 0);
}

}  // namespace
}  // namespace spillway::test
