#include <set>

#include "writer/rig.hpp"

namespace spillway::test {
namespace {

TEST_CASE_FIXTURE(Rig, "lines are flushed as soon as batch_size are waiting") {
  add(9);
  run_for(100ms);
  CHECK(requests.empty());
  add(1);
  run_for(0ms);
  CHECK(accepted == lines_numbered(0, 10));
}

TEST_CASE_FIXTURE(Rig, "fewer lines are flushed when the timer fires, which also runs while nothing waits") {
  add(1);
  run_for(5300ms);
  add(1);
  run_for(2s);
  CHECK(request_times() == Times{1000, 6000});
}

TEST_CASE_FIXTURE(Rig, "every flush restarts the timer, whatever caused it") {
  run_for(600ms);
  add(10);
  run_for(0ms);
  add(1);
  run_for(1300ms);
  add(1);
  writer->flush([](const Fate&) {});
  run_for(0ms);
  add(1);
  run_for(5s);
  CHECK(request_times() == Times{600, 1600, 1900, 2900});
}

TEST_CASE_FIXTURE(Rig, "each interval gets a fresh jitter on top") {
  config.flush.jitter = 300ms;
  server = [&](std::string_view) {
    add(1);
    return written;
  };
  add(1);
  run_for(100s);
  std::set<Millis> intervals;
  for (std::size_t at = 1; at < requests.size(); ++at) {
    intervals.insert(requests[at].at - requests[at - 1].at);
  }
  CHECK(intervals.size() > 40);
  CHECK(*intervals.begin() >= 1000ms);
  CHECK(*intervals.rbegin() <= 1300ms);
}

TEST_CASE_FIXTURE(Rig, "a flush takes up to ten times batch_size, and the next goes at once if enough wait") {
  add(215);
  run_for(0ms);
  REQUIRE(requests.size() == 3);
  CHECK(requests[0].body == lines_numbered(0, 100));
  CHECK(requests[2].body == lines_numbered(200, 215));
}

TEST_CASE_FIXTURE(Rig, "after a slow batch the next goes at once if its timer has passed, and else waits") {
  std::vector delays{0ms, 300ms, 1500ms};
  server = [&](std::string_view) {
    elapsed += delays.back();
    delays.pop_back();
    if (!delays.empty()) add(1);
    return written;
  };
  add(10);
  run_for(10s);
  CHECK(request_times() == Times{0, 1500, 2500});
}

TEST_CASE_FIXTURE(Rig, "an explicit flush takes what waits now, and is answered after its first attempt") {
  std::optional<Fate::Stage> result;
  add(3);
  writer->flush([&](const Fate& outcome) { result = outcome.stage; });
  CHECK_FALSE(result);
  run_for(0ms);
  CHECK(result == Fate::Stage::settled);
  CHECK(accepted == lines_numbered(0, 3));
}

TEST_CASE_FIXTURE(Rig, "an explicit flush cuts a retry delay short, and says whose attempt failed") {
  std::vector<Fate::Stage> results;
  const auto flush = [&] {
    writer->flush([&](const Fate& outcome) { results.push_back(outcome.stage); });
    run_for(10ms);
  };
  answer_with(unavailable);
  add(3);
  flush();
  add(3);
  flush();
  answer_with(written);
  flush();
  CHECK(results == std::vector{Fate::Stage::failed, Fate::Stage::blocked, Fate::Stage::settled});
  CHECK(request_times() == Times{0, 10, 20, 20});
  CHECK(accepted == lines_numbered(0, 6));
}

TEST_CASE_FIXTURE(Rig, "a flush does not call lines flushed that have expired") {
  config.spool.max_age = 5s;
  SUBCASE("before it") {}
  SUBCASE("by it") {
    config.flush.base_retry_delay = 20s;
  }
  answer_with(unavailable);
  add(10);
  run_for(10s);
  std::optional<Fate> fate;
  writer->flush([&](const Fate& outcome) { fate = outcome; });
  run_for(0ms);
  CHECK(fate.value().reason == Reason::expired);
}

TEST_CASE_FIXTURE(Rig, "a sync write takes what waits now, and hears the final outcome of its own lines") {
  std::vector<std::optional<Reason>> fates;
  const auto note = [&](const Fate& fate) { fates.push_back(fate.reason); };
  server = [&](std::string_view body) {
    if (requests.size() == 1) return unavailable;
    return body.contains(line_numbered(3)) ? bad_data : written;
  };
  add(1);
  add(2, note);
  add(2, note);
  add(2, note);
  run_for(100ms);
  CHECK(requests.size() == 1);
  CHECK(fates.empty());
  run_for(100ms);
  CHECK(fates == std::vector<std::optional<Reason>>{std::nullopt, Reason::rejected, std::nullopt});
}

TEST_CASE_FIXTURE(Rig, "a batch is counted once, when it ends") {
  server = [&](std::string_view body) {
    if (requests.size() < 3) return unavailable;
    return body.contains(line_numbered(13)) ? bad_data : written;
  };
  add(10);
  run_for(300ms);
  CHECK(stats().total_writes + stats().total_errors == 0);
  run_for(1s);
  add(10);
  run_for(0ms);
  CHECK(stats().total_writes == 1);
  CHECK(stats().total_errors == 1);
  CHECK(stats().total_bytes == 10 * line_bytes);
  CHECK(stats().total_retries == 2);
}

}  // namespace
}  // namespace spillway::test
