#include <set>

#include "writer/rig.hpp"

namespace spillway::test {
namespace {

struct Purging : Rig {
  Purging() {
    make_line = [](LineNumber number) { return fmt::format("m v=1 {:06}\n", number); };
  }

  void begin_purge() {
    result.reset();
    writer->purge([this](PurgeResult outcome) { result = std::move(outcome); });
    run_for(0ms);
  }
  PurgeResult purge() {
    for (begin_purge(); !result; run_for(10ms)) REQUIRE(elapsed < 1h);
    return *result;
  }

  void take(Millis latency) {
    timing = [latency] { return Timing{latency, latency}; };
  }
  std::uint64_t lines_accepted() const { return std::ranges::count(accepted, '\n'); }

  std::optional<PurgeResult> result;
};

TEST_CASE_FIXTURE(Purging, "a purge drops the backlog for good, and later lines wait out no retry delay") {
  SUBCASE("of a server that is down") {
    answer_with(unavailable);
  }
  SUBCASE("of a misconfigured database") {
    answer_with(unauthorized);
  }
  add(1000);
  run_for(5min);
  CHECK(writer->preview_purge().purged == 1000);
  CHECK(stats().lines_pending == 1000);

  CHECK(purge().purged == 1000);
  CHECK(result->unsure == 0);
  CHECK(stats().lines_skipped[Reason::purged] == 1000);
  CHECK(stats().state == WriterState::idle);
  CHECK(stats().total_errors == 1);
  CHECK(reporter.lines_skipped()[Reason::purged] == 1000);
  CHECK(dead_lines().empty());
  for (const auto& file : disk.list()) CHECK_FALSE(Segment::from_file_name(file.name));

  answer_with(written);
  add(10);
  run_for(0ms);
  CHECK(accepted.starts_with(make_line(1000)));
  start();
  CHECK(stats().lines_recovered == 0);
}

TEST_CASE_FIXTURE(Purging, "a purge of a paused database drops its lines and sends nothing") {
  start();
  writer->pause();
  run_for(0ms);
  add(25);
  CHECK(purge().purged == 25);
  CHECK(purge().purged == 0);
  CHECK(requests.empty());
}

TEST_CASE_FIXTURE(Purging, "a purge counts requests in flight by their answers, and spares later lines") {
  config.flush.batch_size = 1;
  take(100ms);
  add(5000);
  run_for(1s);
  REQUIRE(in_flight > 1);
  begin_purge();
  REQUIRE_FALSE(result);
  add(1);
  run_for(1s);
  REQUIRE(result);
  CHECK(result->purged > 0);
  CHECK(result->purged == 5001 - lines_accepted());
  CHECK(result->unsure == 0);
  CHECK(stats().lines_delivered == lines_accepted());
  CHECK(accepted.ends_with(make_line(5000)));
}

TEST_CASE_FIXTURE(Purging, "a purge cuts off a request that hangs, and says that its lines may be stored") {
  config.flush.batch_size = 1;
  take(1h);
  add(25);
  run_for(1s);
  begin_purge();
  std::string second;
  writer->purge([&](const PurgeResult& outcome) { second = outcome.problem; });
  run_for(2s);
  CHECK(second == "another purge is under way");
  REQUIRE(result);
  CHECK(result->purged == 25);
  CHECK(result->unsure == 10);
  CHECK(in_flight == 0);
}

TEST_CASE_FIXTURE(Purging, "lines that were stored ahead of the backlog count as delivered in a purge") {
  config.flush.batch_size = 1;
  take(1s);
  add(20'000);
  for (int second = 0; second < 10; ++second) {
    add(1);
    run_for(1s);
  }
  std::optional<Fate> fresh;
  add(1, [&](const Fate& fate) { fresh = fate; });
  run_for(5s);
  writer->pause();
  run_for(5s);
  REQUIRE(stats().lines_delivered < lines_accepted());
  REQUIRE(accepted.contains(make_line(added - 1)));

  CHECK(writer->preview_purge().purged == added - lines_accepted());
  CHECK(purge().purged == added - lines_accepted());
  CHECK(stats().lines_delivered == lines_accepted());
  CHECK(stats().total_bytes == accepted.size());
  REQUIRE(fresh);
  CHECK_FALSE(fresh->reason);
}

TEST_CASE_FIXTURE(Purging, "a purge knows which lines of a batch with refused lines were stored") {
  const Answer second_is_bad{Outcome::refused, 400, "bad", {}, {.named = {{1, "this one"}}}};
  SUBCASE("while its search waits for the server") {
    server = [&](std::string_view lines) {
      if (lines.size() > 5 * make_line(0).size()) {
        return lines.contains(make_line(1)) ? second_is_bad : Answer{Outcome::too_large, 413};
      }
      return accepted.empty() ? written : unavailable;
    };
  }
  SUBCASE("while its dead letters cannot be written") {
    dead_letter_disk.before_change = [] { throw std::system_error(EIO, std::generic_category()); };
    server = [&](std::string_view lines) { return lines.contains(make_line(1)) ? second_is_bad : written; };
  }
  add(10);
  run_for(0ms);
  REQUIRE(stats().state == WriterState::retrying);
  REQUIRE(lines_accepted() > 0);
  const std::uint64_t purged = purge().purged;
  CHECK(stats().lines_delivered == lines_accepted());
  CHECK(purged + stats().lines_skipped[Reason::rejected] == 10 - lines_accepted());
}

TEST_CASE("whenever purges come, exactly the lines that the server has stored count as delivered") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Purging rig;
    rig.config.flush = {.batch_size = 1, .base_retry_delay = 50ms, .max_retry_delay = 400ms};
    rig.timing = [&] {
      const Millis latency(20 + random() % 80);
      return Rig::Timing{latency / 2, latency};
    };
    rig.server = [&](std::string_view lines) {
      if (random() % 8 == 0) return std::array{unavailable, unauthorized}[random() % 2];
      return lines.contains("77\n") ? bad_data : written;
    };
    for (int round = 0; round < 4; ++round) {
      rig.add(1 + random() % 600);
      rig.run_for(Millis(random() % 2000));
      rig.purge();
      const std::vector<std::string_view> lines = split_lines(rig.accepted);
      CHECK(rig.stats().lines_delivered == std::set(lines.begin(), lines.end()).size());
      CHECK(rig.stats().lines_pending == 0);
    }
  }
}

TEST_CASE_FIXTURE(Purging, "those who wait hear of a purge, and a later flush does not fail for it") {
  take(1h);
  std::vector<std::optional<Reason>> heard;
  const auto listen = [&](const Fate& fate) { heard.push_back(fate.reason); };
  add(3, listen);
  writer->flush(listen);
  run_for(1s);
  purge();
  writer->flush(listen);
  run_for(0ms);
  CHECK(heard == std::vector<std::optional<Reason>>{Reason::purged, Reason::purged, std::nullopt});
}

TEST_CASE_FIXTURE(Purging, "a stop lets a purge end, and none begins afterwards") {
  take(1h);
  add(10);
  run_for(1s);
  begin_purge();
  writer->stop(Instant(elapsed + 100ms));
  run_for(100ms);
  REQUIRE(result);
  CHECK(result->purged == 10);
  CHECK(writer->is_finished());
  CHECK(purge().problem == "spillway is stopping");
}

}  // namespace
}  // namespace spillway::test
