// Servers that are slow or far away, and links that are thin.

#include <random>

#include "e2e/common.hpp"
#include "support/slow_link.hpp"

namespace spillway::test {
namespace {

Script after(std::chrono::milliseconds delay) {
  return [delay](const Request& /*request*/) {
    Answer answer;
    answer.delay = delay;
    return answer;
  };
}

bool has_arrived(const FakeUpstream& upstream, const std::string& line) {
  return std::ranges::contains(upstream.lines(), line);
}

TEST_CASE("a backlog for a distant server goes in several requests at a time, and no line twice") {
  FakeUpstream upstream;
  upstream.answer_with(after(100ms));
  const Daemon daemon({.url = upstream.url(), .database = "batch_size: 2, max_in_flight: 6"});
  const Lines lines = numbered_lines(1000);
  enqueue(daemon, lines);
  daemon.wait_for_database("requests_in_flight", 6);
  drain(daemon);
  CHECK(std::ranges::is_permutation(upstream.lines(), lines));
  CHECK(daemon.database("requests_in_flight") == 0);
}

TEST_CASE("a new line overtakes a long backlog, and is not sent again after a clean stop") {
  FakeUpstream upstream;
  upstream.answer_with(after(500ms));
  Daemon daemon({.url = upstream.url(), .database = "batch_size: 1, max_in_flight: 2, shutdown_ms: 100"});
  enqueue(daemon, numbered_lines(3000));
  const std::string fresh = "fresh v=1 5000";
  enqueue(daemon, {fresh});
  // Requests for newer lines start only once that one has been answered.
  wait_until("the new line", [&] { return has_arrived(upstream, fresh); });
  enqueue(daemon, {"fresher v=1 5001"});
  wait_until("the next line", [&] { return has_arrived(upstream, "fresher v=1 5001"); });
  CHECK(daemon.database("lines_pending") > 2000);

  daemon.stop();
  upstream.heal();
  daemon.start();
  drain(daemon);
  CHECK(without_repeats(upstream.lines()).size() == 3002);
  CHECK(std::ranges::count(upstream.lines(), fresh) == 1);
}

TEST_CASE("a thin link carries little more than it must, and new lines before the backlog" *
          doctest::test_suite("heavy")) {
  const FakeUpstream upstream;
  const SlowLink link(upstream.authority(), {.bytes_per_second = 80'000});
  const Daemon daemon(
      {.url = link.url(), .database = no_timer + ", batch_size: 40000, write_opts: {timeout_ms: 3000}"});
  const Lines backlog = numbered_lines(40'000);
  enqueue(daemon, backlog);
  daemon.wait_for_database("requests_in_flight", 1);
  enqueue(daemon, {"fresh v=1 50000"});
  CHECK(upstream.wait_for_lines(1).front() == "fresh v=1 50000");
  drain(daemon);
  CHECK(upstream.lines().size() == backlog.size() + 1);
  CHECK(link.bytes_carried() < join_lines(backlog).size() * 11 / 10);
}

TEST_CASE("a server that takes connections again does not have to wait for the retry delay") {
  FakeUpstream upstream({.up = false});
  const Daemon daemon(
      {.url = upstream.url(), .database = "base_retry_delay_ms: 3600000, max_retry_delay_ms: 3600000"});
  enqueue(daemon, numbered_lines(3));
  daemon.wait_for_state("retrying");
  upstream.start();
  CHECK(upstream.wait_for_lines(3) == numbered_lines(3));
  CHECK(upstream.requests().size() == 1);
}

TEST_CASE("max_bytes_per_second holds requests back, and does not time them out") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(),
                       .connection = "max_bytes_per_second: 20kB",
                       .database = "write_opts: {timeout_ms: 500}"});
  const Lines lines = numbered_lines(2000);
  const auto began = std::chrono::steady_clock::now();
  enqueue(daemon, lines);
  drain(daemon);
  const auto least_time = 1000ms * join_lines(lines).size() / 20'000 - 100ms;
  CHECK(upstream.requests().back().time - began >= least_time);
  CHECK(without_repeats(upstream.lines()).size() == lines.size());
}

TEST_CASE("gzip: best makes bodies no larger than gzip -6 does") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .database = no_timer + ", write_opts: {gzip: best}"});
  Lines lines;
  for (std::size_t n = 0; n < 4000; ++n) {
    lines.push_back(fmt::format("cpu,host=web{},core={} user={}.{},idle={}i {}", n % 37, n % 8, n * n % 97,
                                n * 7 % 10, n * 31 % 1009, 1'800'000'000'000'000'000 + n * 1'234'567));
  }
  enqueue(daemon, lines);
  REQUIRE(daemon.admin("POST", "/flush").status == 200);
  const Request request = upstream.requests().at(0);
  REQUIRE(request.body == join_lines(lines));
  CHECK(std::stoul(request.header("content-length")) <=
        run_checked({"gzip", "-6"}, {.input = request.body}).size());
}

TEST_CASE("a database that is down leaves room on the disk for one that keeps up") {
  const FakeUpstream healthy;
  const FakeUpstream dead({.up = false});
  ProcessOptions options = on_small_disk();
  options.environment = {{"HEALTHY", healthy.url()}, {"DEAD", dead.url()}};
  const Daemon daemon(R"(
listeners: [{listen: "http://127.0.0.1:0"}]
connections: {healthy: {url: "${HEALTHY}"}, dead: {url: "${DEAD}"}}
databases: {metrics: {connection: healthy}, stuck: {connection: dead}}
)",
                      options);
  std::mt19937_64 random(1);  // Lines that cannot be compressed much.
  const auto write = [&](const std::string& query) {
    std::string body;
    while (body.size() < 20'000) body += fmt::format("m,id={:x}{:x} v=1 1\n", random(), random());
    return http_call("POST", daemon.address(), "/write?" + query, body).status;
  };
  wait_until("the stuck database to be full", [&] { return write("db=stuck") == 503; });
  for (int round = 0; round < 150; ++round) REQUIRE(write("db=metrics&sync=true") == 204);
  CHECK(daemon.stats()["databases/metrics/spool_full"].dump() == "false");
  CHECK(daemon.database("spool_max_bytes", "stuck") < 2 * mebibyte);
}

}  // namespace
}  // namespace spillway::test
