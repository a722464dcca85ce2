#include "e2e/common.hpp"

namespace spillway::test {
namespace {

TEST_CASE("batch_size lines go at once, and fewer wait for a flush") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .database = no_timer + ", batch_size: 3"});
  enqueue(daemon, numbered_lines(3));
  daemon.wait_for_database("total_writes", 1);
  enqueue(daemon, numbered_lines(2, 4));
  CHECK(daemon.database("lines_pending") == 2);

  const Response flush = daemon.admin("POST", "/flush");
  CHECK(flush.status == 200);
  CHECK(Json(flush.body)["databases/metrics/result"].text() == "flushed");
  CHECK(upstream.lines() == numbered_lines(5));
  daemon.wait_for_database("total_writes", 2);
  CHECK(daemon.database("total_bytes") == std::ssize(join_lines(numbered_lines(5))));
}

TEST_CASE("a backlog leaves in order, in requests within the bounds") {
  FakeUpstream upstream({.up = false});
  std::size_t most_lines = 50;
  std::string bound = "batch_size: 5";
  SUBCASE("ten times batch_size") {}
  SUBCASE("max_batch_bytes") {
    most_lines = 68;  // Of 15 bytes each.
    bound = "max_batch_bytes: 1KiB";
  }
  const Daemon daemon({.url = upstream.url(), .database = bound});
  const Lines lines = numbered_lines(1000, 1000);
  enqueue(daemon, lines);
  upstream.start();

  CHECK(upstream.wait_for_lines(lines.size()) == lines);
  std::size_t largest = 0;
  for (const Request& request : upstream.requests()) {
    largest = std::max(largest, split_lines(request.body).size());
  }
  CHECK(largest <= most_lines);
  CHECK(largest > most_lines / 2);
}

TEST_CASE("a datagram stays in one request beyond the bound on lines") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .listen = "udp://127.0.0.1:0", .database = "batch_size: 2"});
  enqueue(daemon, numbered_lines(100));
  CHECK(split_lines(upstream.wait_for_requests(1)[0].body) == numbered_lines(100));
}

TEST_CASE("a flush reports a failed attempt, and cuts the retry delay short") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 503, .body = "come back later"});
  const Daemon daemon({.url = upstream.url(),
                       .database = no_timer + ", base_retry_delay_ms: 600000, max_retry_delay_ms: 600000"});
  enqueue(daemon, numbered_lines(2));
  const Response failed = daemon.admin("POST", "/flush?database=metrics");
  CHECK(failed.status == 502);
  CHECK(Json(failed.body)["databases/metrics/result"].text() == "failed");
  daemon.wait_for_state("retrying");

  enqueue(daemon, numbered_lines(1, 3));
  CHECK(Json(daemon.admin("POST", "/flush").body)["databases/metrics/result"].text() == "blocked");

  upstream.heal();
  CHECK(daemon.admin("POST", "/flush").status == 200);
  CHECK(upstream.lines() == numbered_lines(3));
}

TEST_CASE("failures that may pass are retried with the same bytes, and the batch counts once") {
  FakeUpstream upstream;
  const std::vector<Answer> failures{
      {.status = 503}, Answer::reset(), {.status = 429}, Answer::hang(), {.status = 408}};
  upstream.answer_with([failures, next = std::size_t{0}](const Request&) mutable {
    return next < failures.size() ? failures[next++] : Answer{};
  });
  const Daemon daemon({.url = upstream.url(), .database = "write_opts: {timeout_ms: 500}"});
  enqueue(daemon, numbered_lines(3));
  daemon.wait_for_database("total_writes", 1);

  CHECK(upstream.requests().size() > failures.size());
  for (const Request& request : upstream.requests()) CHECK(split_lines(request.body) == numbered_lines(3));
  CHECK(daemon.database("total_retries") >= 4);  // A reset on a used connection may be retried for free.
  CHECK(daemon.database("total_errors") == 0);
}

TEST_CASE("Retry-After wins over a shorter delay") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 429, .headers = {{"Retry-After", "1"}}});
  const Daemon daemon({.url = upstream.url()});
  enqueue(daemon, numbered_lines(1));
  const auto requests = upstream.wait_for_requests(2);
  CHECK(requests[1].time - requests[0].time >= 1s);
}

TEST_CASE("after max_retries the batch goes to the dead letters, and the next one is tried") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 503});
  const Daemon daemon({.url = upstream.url(), .database = "max_retries: 2"});
  enqueue(daemon, numbered_lines(4));
  daemon.wait_for_database("lines_skipped/retries_exhausted", 4);
  CHECK(upstream.requests().size() == 3);
  CHECK(daemon.database("total_errors") == 1);
  REQUIRE(dead_lines(daemon) == numbered_lines(4));
  CHECK(dead_letters(daemon)[0]["reason"].text() == "retries_exhausted");

  upstream.heal();
  enqueue(daemon, numbered_lines(1, 5));
  CHECK(upstream.wait_for_lines(1) == numbered_lines(1, 5));
}

}  // namespace
}  // namespace spillway::test
