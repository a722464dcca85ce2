#include "e2e/common.hpp"

namespace spillway::test {
namespace {

TEST_CASE(
    "a database's lifetime totals are exact after a stop, with or without a spool, and status shows them") {
  for (const std::string spool : {"spool: true", "spool: false"}) {
    CAPTURE(spool);
    FakeUpstream upstream;
    upstream.answer_with(
        refusing("odd", {.status = 400, .body = R"({"error":"unable to parse 'odd v=1 1': no"})"}));
    Daemon daemon({.url = upstream.url(), .database = spool + ", dead_letter_bytes: 0"});
    const auto since = [&] { return daemon.stats()["databases/metrics/lifetime/since"].text(); };
    const std::string first_start = since();
    for (int run = 0; run < 2; ++run) {
      enqueue(daemon, numbered_lines(617));
      drain(daemon);
      enqueue(daemon, {"odd v=1 1"});
      daemon.stop();
      daemon.start();
    }
    CHECK(daemon.database("lines_delivered") == 0);
    CHECK(daemon.database("lifetime/lines_delivered") == 1234);
    CHECK(daemon.database("lifetime/lines_skipped/rejected") == 2);
    CHECK(daemon.database("lifetime/dead_letters_evicted") == 2);
    CHECK(since() == first_start);
    if (spool == "spool: true") CHECK(daemon.command({"status"}).output == Containing{" 1234 "});
  }
}

TEST_CASE("after a crash, lifetime totals count no line twice") {
  FakeUpstream upstream;
  Daemon daemon({.url = upstream.url(), .database = "spool: {fsync_interval_ms: 10}"});
  enqueue(daemon, numbered_lines(100));
  drain(daemon);
  upstream.answer_with(Answer::commit_then_hang);
  enqueue(daemon, numbered_lines(10, 101));
  upstream.wait_for_lines(101);
  wait_until("the totals to be stored", [&] {
    enqueue(daemon, {"more v=1"});
    const std::string file = daemon.path("state/spool/metrics/totals.json");
    return std::filesystem::exists(file) && read_file(file).contains(R"("lines_delivered":100,)");
  });
  const auto received = daemon.database("lines_received");
  daemon.kill();

  upstream.heal();
  daemon.start();
  drain(daemon);
  CHECK(daemon.database("lifetime/lines_delivered") == received);
}

TEST_CASE("the listeners' lifetime totals outlast a stop, a crash and a change of listeners") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  const auto invalid = [&] { return daemon.stats()["lifetime/lines_skipped/invalid"].number(); };
  daemon.send("bad\nbad\nworse\n");
  daemon.wait_for_listener("lines_skipped/invalid", 3);
  daemon.stop();

  daemon.start();
  CHECK(invalid() == 3);
  REQUIRE(daemon.reload(Relay{.url = upstream.url(), .listen = "unix://${DIR}/in.sock"}.yaml()));
  daemon.send("bad\n");
  wait_until("the totals to be stored",
             [&] { return read_file(daemon.path("state/totals.json")).contains(R"("invalid":4)"); });
  daemon.kill();

  daemon.start();
  CHECK(invalid() == 4);
  CHECK(daemon.listener("lines_skipped/invalid") == 0);
}

}  // namespace
}  // namespace spillway::test
