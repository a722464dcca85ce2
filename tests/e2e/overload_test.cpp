#include <filesystem>
#include <future>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

const std::string small_spool = "spool: {max_bytes: 1MiB}";

/// One write for each line, from another thread, since the daemon may make it wait.
std::future<void> send_in_background(const Daemon& daemon, const Lines& lines) {
  return std::async(std::launch::async, [sender = daemon.connect(), &lines] {
    for (const std::string& line : lines) sender.send(line + "\n");
  });
}

/// Sends more than fits while the upstream is down, and expects all of it once the upstream is back.
void check_that_senders_wait(Relay relay, const ProcessOptions& options = {}) {
  FakeUpstream upstream({.up = false});
  relay.url = upstream.url();
  const Daemon daemon(relay, options);
  const Lines lines = wide_lines(4000);
  auto sending = send_in_background(daemon, lines);
  wait_until_full(daemon);
  CHECK(daemon.database("lines_received") < std::ssize(lines));

  upstream.start();
  sending.get();
  daemon.wait_for_database("lines_delivered", std::ssize(lines));
  CHECK(upstream.lines() == lines);
}

TEST_CASE("a full queue makes streams and Unix datagrams wait, and loses nothing") {
  for (const std::string listen :
       {"tcp://127.0.0.1:0", "unix://${DIR}/in.sock", "unixgram://${DIR}/in.sock"}) {
    CAPTURE(listen);
    check_that_senders_wait({.listen = listen, .database = small_spool});
    check_that_senders_wait({.listen = listen, .database = "spool: false, batch_size: 20"});
  }
}

TEST_CASE("a full disk makes a stream wait, and loses nothing") {
  check_that_senders_wait({}, on_small_disk());
}

TEST_CASE("a disk that something else filled is reported, and used again once there is room") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()}, on_small_disk());
  const std::string ballast = daemon.process().proc_path("root") + daemon.path("state/ballast");
  REQUIRE(run({"dd", "if=/dev/zero", "of=" + ballast, "bs=4k", "count=1024"}).errors ==
          Containing{"No space"});

  const Lines lines = wide_lines(500);
  auto sending = send_in_background(daemon, lines);
  daemon.wait_for_log("No space");
  CHECK(daemon.admin("GET", "/healthz").status == 200);

  std::filesystem::remove(ballast);
  sending.get();
  daemon.wait_for_database("lines_delivered", std::ssize(lines));
  CHECK(upstream.lines() == lines);
  CHECK(daemon.stats()["databases/metrics/spool_error"].dump() == "null");
}

TEST_CASE("UDP lines that meet a full queue are skipped as buffer_full") {
  FakeUpstream upstream({.up = false});
  const Daemon daemon(
      {.url = upstream.url(), .listen = "udp://127.0.0.1:0", .database = "spool: false, batch_size: 1"});
  for (const std::string& line : numbered_lines(40)) enqueue(daemon, {line});
  const auto kept = daemon.database("lines_pending");
  CHECK(kept >= 10);
  CHECK(kept <= 20);
  CHECK(daemon.database("lines_skipped/buffer_full") == 40 - kept);

  upstream.start();
  drain(daemon);
  CHECK(std::ssize(upstream.lines()) == kept);
}

TEST_CASE("drop_oldest never blocks, keeps the newest lines and counts the rest") {
  FakeUpstream upstream({.up = false});
  const Daemon daemon(
      {.url = upstream.url(), .database = "spool: {max_bytes: 1MiB, when_full: drop_oldest}"});
  const Lines lines = wide_lines(4000);
  enqueue(daemon, lines);
  CHECK(daemon.database("spool_bytes") <= mebibyte * 5 / 4);
  upstream.start();
  drain(daemon);

  const Lines arrived = upstream.lines();
  REQUIRE(arrived.size() > 200);
  CHECK(Lines(arrived.end() - 200, arrived.end()) == Lines(lines.end() - 200, lines.end()));
  CHECK(daemon.database("lines_skipped/expired") == std::ssize(lines) - std::ssize(arrived));
  CHECK(daemon.database("lines_skipped/expired") > 2000);
}

TEST_CASE("lines older than max_age_ms expire, and enter the ledger once") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 503});
  const Daemon daemon({.url = upstream.url(), .database = "spool: {max_age_ms: 1000}"});
  enqueue(daemon, numbered_lines(7));
  daemon.wait_for_database("lines_skipped/expired", 7);
  CHECK(daemon.stats()["skip_ledger/size"].number() == 1);

  upstream.heal();
  enqueue(daemon, numbered_lines(1, 8));
  CHECK(upstream.wait_for_lines(1) == numbered_lines(1, 8));
  CHECK(daemon.database("lines_skipped/expired") == 7);
}

}  // namespace
}  // namespace spillway::test
