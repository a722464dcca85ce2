#include "e2e/common.hpp"

namespace spillway::test {
namespace {

const Answer bad_data{.status = 400, .body = R"({"error":"partial write: field type conflict dropped=1"})"};

Lines with_line_at(std::ptrdiff_t position, const std::string& line, Lines lines) {
  lines.insert(lines.begin() + position, line);
  return lines;
}

TEST_CASE("a line that always draws a 500 does not block the queue") {
  FakeUpstream upstream;
  upstream.answer_with(refusing("old v=1 1", {.status = 500, .body = "panic"}));
  const Daemon daemon({.url = upstream.url()});
  for (const int position : {0, 11, 20}) {
    enqueue(daemon, with_line_at(position, "old v=1 1", numbered_lines(20)));
    drain(daemon);
  }
  CHECK(daemon.database("lines_delivered") == 60);
  CHECK(dead_lines(daemon) == Lines(3, "old v=1 1"));
  Lines arrived = without_repeats(upstream.lines());
  CHECK(std::ranges::is_permutation(arrived, numbered_lines(20)));
}

TEST_CASE("a server that answers 500 to everything costs no line") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 500, .body = "timeout"});
  const Daemon daemon({.url = upstream.url()});
  enqueue(daemon, numbered_lines(4));
  upstream.wait_for_requests(25);
  upstream.heal();
  drain(daemon);
  CHECK(daemon.database("lines_delivered") == 4);
}

TEST_CASE("under a small body limit only the line that can never fit is rejected") {
  FakeUpstream upstream;
  upstream.answer_with(
      [](const Request& request) { return Answer{.status = request.body.size() > 2048 ? 413 : 204}; });
  const Daemon daemon({.url = upstream.url()});
  enqueue(daemon, with_line_at(150, line_of_size(3072), numbered_lines(300)));
  drain(daemon);
  CHECK(upstream.lines() == numbered_lines(300));
  CHECK(daemon.database("lines_skipped/rejected") == 1);
  CHECK(dead_lines(daemon) == Lines{line_of_size(3072)});
}

TEST_CASE("a gateway that answers 400 to everything is a misconfiguration, not bad data") {
  FakeUpstream upstream({.up = false});
  upstream.answer_with({.status = 400, .body = "<html><h1>Bad Request</h1></html>"});
  const Daemon daemon(
      {.url = upstream.url(), .database = "base_retry_delay_ms: 100, max_retry_delay_ms: 500"});
  const Lines lines = numbered_lines(60'000);
  enqueue(daemon, lines);
  upstream.start();
  daemon.wait_for_state("misconfigured");
  CHECK(upstream.requests().size() < 20);

  upstream.heal();
  drain(daemon);
  CHECK(daemon.database("lines_delivered") == std::ssize(lines));
  CHECK(upstream.lines() == lines);
}

TEST_CASE("a redirect is not followed, and its lines are held") {
  const FakeUpstream elsewhere;
  FakeUpstream upstream;
  upstream.answer_with({.status = 307, .headers = {{"Location", elsewhere.url() + "/write"}}});
  const Daemon daemon({.url = upstream.url()});
  enqueue(daemon, numbered_lines(3));
  daemon.wait_for_state("misconfigured");
  CHECK(daemon.database("lines_pending") == 3);
  CHECK(elsewhere.requests().empty());
}

TEST_CASE("when_misconfigured: dead_letter does not hold") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 401});
  const Daemon daemon({.url = upstream.url(), .database = "when_misconfigured: dead_letter"});
  enqueue(daemon, numbered_lines(5));
  daemon.wait_for_database("lines_skipped/rejected", 5);
  CHECK(dead_lines(daemon) == numbered_lines(5));
}

TEST_CASE("dead letters outlast kill -9, and a repeated replay sends them once") {
  FakeUpstream upstream;
  upstream.answer_with(refusing("odd", bad_data));
  Daemon daemon({.url = upstream.url()});
  const std::string odd = R"(odd s="a \"quoted\" é" 1)";
  enqueue(daemon, {odd});
  daemon.wait_for_database("lines_skipped/rejected", 1);
  daemon.kill();
  CHECK(dead_lines(daemon) == Lines{odd});
  CHECK(dead_letters(daemon).at(0).has("time"));
  CHECK(daemon.command({"spool", "metrics", "--dead"}).output == Containing{"field type conflict"});

  upstream.heal();
  daemon.start();
  CHECK(daemon.database("dead_letters/lines") == 1);
  CHECK(daemon.command({"replay", "metrics"}).exit_code == 0);
  CHECK(daemon.command({"replay", "metrics"}).exit_code == 0);
  drain(daemon);
  CHECK(daemon.database("lines_replayed") == 1);
  CHECK(upstream.lines() == Lines{odd});
}

TEST_CASE("over their cap the oldest dead letters go, and are counted") {
  const FakeUpstream upstream({.up = false});
  const Daemon daemon(
      {.url = upstream.url(), .database = "max_retries: 0, batch_size: 50, dead_letter_bytes: 1MiB"});
  const Lines lines = numbered_lines(15'000);
  enqueue(daemon, lines);
  drain(daemon);

  const auto evicted = daemon.database("dead_letters/evicted");
  REQUIRE(evicted > 0);
  CHECK(daemon.database("dead_letters/lines") == std::ssize(lines) - evicted);
  CHECK(dead_lines(daemon) == Lines(lines.begin() + evicted, lines.end()));
}

TEST_CASE("a replay that drop_oldest would destroy is refused, and the letters stay") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 503});
  const Daemon daemon({.url = upstream.url(),
                       .database = "max_retries: 0, spool: {max_bytes: 64KiB, when_full: drop_oldest}"});
  for (int round = 0; round < 5; ++round) {
    enqueue(daemon, Lines(20, line_of_size(1000)));
    drain(daemon);
  }
  CHECK(daemon.command({"replay", "metrics"}).errors == Containing{"raise spool.max_bytes"});
  CHECK(daemon.database("dead_letters/lines") == 100);
}

}  // namespace
}  // namespace spillway::test
