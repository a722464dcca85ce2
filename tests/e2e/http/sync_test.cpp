#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

const Answer conflict{.status = 400, .body = R"({"error":"field type conflict"})"};

HttpConnection start_sync_write(const Daemon& daemon, const std::string& body) {
  const auto before = daemon.database("lines_received");
  HttpConnection client(daemon.address());
  client.send(request_text(sync_target, body));
  daemon.wait_for_database("lines_received", before + std::ssize(split_lines(body)));
  return client;
}

TEST_CASE("a sync write takes along what waits, and is answered once the server has it") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .database = no_timer}));
  write(daemon, write_target + "&sync=false", "a v=1 1");
  write(daemon, sync_target, "b v=2 2");
  CHECK(upstream.lines() == Lines{"a v=1 1", "b v=2 2"});
  write(daemon, "/api/v2/write?bucket=metrics&sync=true", "c v=3 3");
  write(daemon, "/api/v3/write_lp?db=metrics&sync=true", "d v=4 4");
  CHECK(upstream.lines().size() == 4);
}

TEST_CASE("a sync write waits through retries, and holds up no other client") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 503});
  const Daemon daemon(over_http({.url = upstream.url()}));
  HttpConnection client = start_sync_write(daemon, "a v=1 1");
  upstream.wait_for_requests(3);
  write(daemon, write_target, "b v=2 2");
  upstream.heal();
  CHECK(client.response().status == 204);
  CHECK(upstream.lines().at(0) == "a v=1 1");
}

TEST_CASE("a sync write that the server refuses gets its status and its words") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 422, .body = R"({"message":"partial write: beyond retention dropped=1"})"});
  const Daemon daemon(over_http({.url = upstream.url()}));
  const Response response = post(daemon, sync_target, "old v=1 1");
  CHECK(response.status == 422);
  CHECK(response.body == Containing{"beyond retention"});
  CHECK(dead_lines(daemon) == Lines{"old v=1 1"});
}

TEST_CASE("a sync write hears the outcome of its own lines, not of their batch") {
  FakeUpstream upstream;
  upstream.answer_with(refusing("bad", conflict));
  const Daemon daemon(over_http({.url = upstream.url(), .database = no_timer}));
  write(daemon, write_target, "bad v=1 1");
  CHECK(post(daemon, sync_target, "good v=2 2").status == 204);
  CHECK(post(daemon, sync_target, "good v=3 3\nbad v=4 4\ngood v=5 5").status == 400);
  CHECK(without_repeats(upstream.lines()) == Lines{"good v=2 2", "good v=3 3", "good v=5 5"});
}

TEST_CASE("a sync write with a bad line is a partial write, whose rest the server already has") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .database = no_timer}));
  const Response response = post(daemon, sync_target, "a v=1 1\nbroken");
  CHECK(response.status == 400);
  CHECK(response.body == Containing{"partial write"});
  CHECK(upstream.lines() == Lines{"a v=1 1"});
}

TEST_CASE("a sync write gets 502 when its retries run out") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 503});
  const Daemon daemon(over_http({.url = upstream.url(), .database = "max_retries: 2"}));
  CHECK(post(daemon, sync_target, "m v=1 1").status == 502);
  CHECK(upstream.requests().size() == 3);
  CHECK(daemon.database("lines_skipped/retries_exhausted") == 1);
}

TEST_CASE("a sync write to several databases gets the worst outcome") {
  FakeUpstream upstream;
  upstream.answer_with([](const Request& request) {
    if (parameter(request, "db") == "down") return Answer{.status = 503};
    return parameter(request, "db") == "picky" ? conflict : Answer{};
  });
  const Daemon daemon(with_databases(upstream.url(), R"(
databases: {metrics: {}, copy: {}, picky: {}, down: {max_retries: 0}}
routes:
  - {measurement: fine, to: [metrics, copy]}
  - {measurement: refused, to: [metrics, picky]}
  - {measurement: failed, to: [down, picky, metrics]})"));
  CHECK(post(daemon, sync_target, "fine v=1 1").status == 204);
  CHECK(upstream.lines().size() == 2);
  CHECK(post(daemon, sync_target, "refused v=1 1").status == 400);
  CHECK(post(daemon, sync_target, "failed v=1 1").status == 502);
}

TEST_CASE("after sync_timeout_ms the answer is 202, and the lines are still delivered") {
  FakeUpstream upstream;
  SUBCASE("an outage") {
    upstream.stop();
  }
  SUBCASE("a refused token") {
    upstream.answer_with({.status = 401});
  }
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "sync_timeout_ms: 100"}));
  CHECK(post(daemon, sync_target, "m v=1 1").status == 202);
  upstream.heal();
  upstream.stop();
  upstream.start();
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
}

TEST_CASE("a stop answers a waiting sync write with 202, and the next start delivers it") {
  FakeUpstream upstream;
  SUBCASE("between retries") {
    upstream.answer_with({.status = 503});
  }
  SUBCASE("while its request hangs") {
    upstream.answer_with(Answer::hang());
  }
  Daemon daemon(over_http(
      {.url = upstream.url(), .listener = "sync_timeout_ms: 3600000", .database = "shutdown_ms: 500"}));
  HttpConnection client = start_sync_write(daemon, "m v=1 1");
  upstream.wait_for_requests(1);
  daemon.stop();
  CHECK(client.response().status == 202);

  upstream.heal();
  daemon.start();
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
}

TEST_CASE("the lines of a sync client that gave up are still delivered") {
  FakeUpstream upstream({.up = false});
  const Daemon daemon(over_http({.url = upstream.url()}));
  start_sync_write(daemon, "a v=1 1").reset();
  upstream.start();
  write(daemon, sync_target, "b v=2 2");
  CHECK(upstream.lines() == Lines{"a v=1 1", "b v=2 2"});
}

TEST_CASE("with no_sync a sync write is answered like a plain one") {
  const FakeUpstream upstream({.up = false});
  const Daemon daemon(over_http({.url = upstream.url(), .database = "no_sync: true"}));
  write(daemon, sync_target, "m v=1 1");
  CHECK(daemon.database("lines_pending") == 1);
}

}  // namespace
}  // namespace spillway::test
