#include <csignal>
#include <thread>

#include "e2e/common.hpp"
#include "e2e/page/tab.hpp"
#include "support/frozen_thread.hpp"
#include "support/influxdb.hpp"

namespace spillway::test {
namespace {

/// Sends the lines to the first listener, some at a time and round and round, for as long as it lives.
std::jthread keep_sending(const Daemon& daemon, Lines lines) {
  return std::jthread([socket = daemon.connect(), lines = std::move(lines)](const std::stop_token& stop) {
    for (std::size_t next = 0; !stop.stop_requested(); std::this_thread::sleep_for(25ms)) {
      Lines some(40);
      for (std::string& line : some) line = lines[next++ % lines.size()];
      socket.send(join_lines(some));
    }
  });
}

const Lines host_lines{"cpu,host=web-1 idle=91.5", "cpu,host=web-2 idle=88", "cpu,host=web-3 idle=97",
                       "mem,host=web-1 used=512i"};

TEST_CASE("the page follows a real InfluxDB through health, an outage and its end") {
  InfluxDb influx;
  const Daemon daemon(Relay{.url = influx.url()});
  const std::jthread sender = keep_sending(daemon, host_lines);
  const Tab tab(daemon);
  tab.wait_for("h1", "All is well.");
  CHECK(tab.text().starts_with("All is well."));
  tab.wait_for("#flow", daemon.address());
  tab.wait_for("#top tbody tr:first-child", "cpu");
  tab.wait_for("#top tbody tr:first-child", "3 values");
  tab.wait_for("#databases tbody tr", "delivering");
  CHECK(tab.count("#rates .line.delivered") > 0);
  tab.screenshot("healthy");

  influx.stop();
  tab.wait_for("h1", "because the server is down");
  tab.wait_for("#verdict .detail", "cannot connect");
  tab.wait_for("#databases tbody tr", "retrying");
  tab.screenshot("outage");

  influx.start();
  tab.wait_for("h1", "All is well.");
  CHECK(tab.calls("top") == 1);
  tab.click("#top button");
  wait_until("a second sample", [&] { return tab.calls("top") == 2; });
}

TEST_CASE("the page says that a real InfluxDB lacks the database, and what to do") {
  const InfluxDb influx({"another"});
  const Daemon daemon(Relay{.url = influx.url()});
  enqueue(daemon, numbered_lines(1200));
  const Tab tab(daemon);
  tab.wait_for("h1", "metrics cannot deliver 1,200 lines, because the server knows no such database.");
  tab.wait_for("#verdict .detail", "database not found");
  tab.wait_for("#verdict code", "spillway check --connect");
  tab.screenshot("misconfigured");
}

TEST_CASE("the page puts a full spool first, and its cause and its losses below") {
  const FakeUpstream upstream({.up = false});
  const Daemon daemon(
      Relay{.url = upstream.url(), .listen = "udp://127.0.0.1:0", .database = "spool: {max_bytes: 1MiB}"});
  const std::jthread sender = keep_sending(daemon, wide_lines(4000));
  // Compression makes room once or twice, so the first loss does not mean that the spool stays full.
  wait_until("many lost lines", [&] { return daemon.database("lines_skipped/buffer_full") > 1000; });
  const Tab tab(daemon);
  tab.wait_for("h1", "The spool is full for metrics");
  tab.wait_for("#problems", "for lack of room in the spool");
  tab.wait_for("#problems", "the server is down");
  tab.wait_for("#databases tbody tr", "spool full");
  tab.screenshot("full-spool");
}

TEST_CASE("markup stays text, and only a caller with the token sees any of it") {
  const std::string measurement = "<img/src/onerror=alert(1)>";
  const std::string sample = "</samp><script>alert(2)</script>" + std::string(150, 'w');
  const std::string message = "<b onclick=alert(3)>busy</b> &amp; `tired`";
  FakeUpstream upstream;
  upstream.answer_with({.status = 503, .body = R"({"error": ")" + message + "\"}"});
  const Daemon daemon(
      Relay{.url = upstream.url(), .top_level = "admin: {listen: '${ADMIN}', token: sésame}"});
  daemon.send(sample + "\n");
  const std::jthread sender = keep_sending(daemon, {measurement + ",<i>=a v=1"});

  const Tab tab(daemon, Tab::Manner::remote);
  tab.wait_for("h1", "because the server is down");
  tab.wait_for("#skips", "invalid");
  tab.fill("#token input", "guess");
  tab.click("#token button");
  tab.wait_for("#token", "did not accept");
  CHECK_FALSE(tab.text().contains("alert"));
  CHECK(tab.calls("top") == 0);
  tab.screenshot("remote");

  tab.fill("#token input", "sésame");
  tab.click("#token button");
  tab.wait_for("#verdict .detail", message);
  tab.wait_for("#skips samp", sample);
  tab.wait_for("#skips td[data-title=Sender]", "127.0.0.1:");
  tab.wait_for("#top tbody th", measurement);
  tab.wait_for("#top code", "<i>");
  CHECK(tab.count("body :is(img, script, b, i), #token:visible") == 0);
  tab.screenshot("markup");
}

TEST_CASE("the page asks nothing while hidden, says when the daemon hangs or stops, and recovers") {
  const FakeUpstream upstream;
  Daemon daemon(Relay{.url = upstream.url()});
  enqueue(daemon, numbered_lines(77));
  const Tab tab(daemon, Tab::Manner::hidden);
  tab.wait_for("h1", "Asking spillway");
  CHECK(tab.calls("stats") + tab.calls("top") == 0);
  tab.reveal();
  tab.wait_for("#flow", "77 lines");

  daemon.process().signal(SIGSTOP);
  tab.wait_for("#verdict", "got no answer in time");
  daemon.kill();
  tab.wait_for("#verdict", "could not connect");
  CHECK(tab.text().starts_with("spillway is not answering."));
  tab.screenshot("stopped");

  daemon.start();
  tab.wait_for("h1", "All is well.");
  tab.wait_for("#flow", daemon.address());
  CHECK(tab.count(".stale") == 0);
}

TEST_CASE("the page says when the daemon answers but its sending thread is stuck") {
  const FakeUpstream upstream;
  Daemon daemon(Relay{.url = upstream.url()});
  const Tab tab(daemon);
  tab.wait_for("h1", "All is well.");
  {
    const FrozenThread sender(daemon.process(), "sender");
    tab.wait_for("h1", "spillway is stuck.");
    tab.wait_for("#verdict .detail", "sender");
    CHECK(daemon.command({"health"}).exit_code == 1);
    tab.screenshot("stuck");
  }
  tab.wait_for("h1", "All is well.");
}

TEST_CASE("of a thousand databases the page shows the worst first, and finds any other") {
  const FakeUpstream up;
  const FakeUpstream down({.up = false});
  std::string yaml =
      fmt::format(R"(listeners: [{{listen: "tcp://127.0.0.1:0", database: [db997, db998, db999]}}]
connections: {{up: {{url: "{}"}}, down: {{url: "{}"}}}}
defaults: {{flush_interval_ms: 20, spool: false}}
databases:
)",
                  up.url(), down.url());
  for (int index = 0; index < 1000; ++index) {
    yaml += fmt::format("  db{:03}: {{connection: {}}}\n", index, index < 997 ? "up" : "down");
  }
  Daemon daemon(yaml);
  daemon.send("m v=1\n");
  const Tab tab(daemon);
  tab.wait_for("h1", "3 databases cannot deliver 3 lines");
  tab.wait_for("#databases tbody tr:first-child", "db997");
  CHECK(tab.count("#problems li") == 0);
  CHECK(tab.count("#databases tbody tr") == 10);
  tab.screenshot("thousand");

  tab.click("#databases .more");
  CHECK(tab.count("#databases tbody tr") == 110);
  tab.fill("#databases input", "DB512");
  tab.wait_for("#databases tbody tr:only-child", "db512");
  tab.fill("#databases input", "retrying");
  CHECK(tab.count("#databases tbody tr") == 3);
  daemon.kill();
}

}  // namespace
}  // namespace spillway::test
