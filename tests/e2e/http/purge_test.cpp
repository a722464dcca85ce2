#include <filesystem>
#include <future>

#include "e2e/http/client.hpp"
#include "support/influxdb.hpp"

namespace spillway::test {
namespace {

const std::string long_retry_delay = "base_retry_delay_ms: 3600000, max_retry_delay_ms: 3600000";

std::uintmax_t bytes_in(const std::string& directory) {
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(directory)) {
    std::error_code is_gone;
    const std::uintmax_t size = file.file_size(is_gone);
    bytes += is_gone ? 0 : size;
  }
  return bytes;
}

TEST_CASE("purge drops the backlog only with --yes, counts it, frees the disk and outlasts a crash") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 400, .body = R"({"error":"unable to parse 'odd v=1 1': no"})"});
  Daemon daemon({.url = upstream.url(), .database = long_retry_delay});
  enqueue(daemon, {"odd v=1 1"});
  drain(daemon);
  upstream.answer_with({.status = 503});
  enqueue(daemon, wide_lines(300));
  daemon.wait_for_state("retrying");

  const Finished asked = daemon.command({"purge", "metrics"});
  CHECK(asked.exit_code == 1);
  CHECK(asked.output == "metrics: would purge 300 lines\n");
  CHECK(asked.errors == Containing{"--yes"});
  CHECK(daemon.admin("POST", "/purge?database=metrics&dry_run=1").status == 200);
  CHECK(daemon.admin("POST", "/purge?database=metrics", {{"Origin", "http://a.example"}}).status == 403);
  CHECK(daemon.admin("POST", "/purge").status == 404);
  CHECK(daemon.command({"purge", "other", "--yes"}).errors == Containing{"no database named \"other\""});
  CHECK(daemon.database("lines_pending") == 300);

  const Finished done = daemon.command({"purge", "metrics", "--yes"});
  CHECK(done.exit_code == 0);
  CHECK(done.output == "metrics: purged 300 lines\n");
  CHECK(daemon.database("lines_skipped/purged") == 300);
  CHECK(daemon.admin("GET", "/metrics").body == Containing{"reason=\"purged\"} 300\n"});
  daemon.wait_for_log("metrics purged: skipped 300 lines");
  wait_until("the disk to be freed", [&] { return bytes_in(daemon.path("state/spool/metrics")) < 4096; });
  CHECK(dead_lines(daemon) == Lines{"odd v=1 1"});

  daemon.kill();
  upstream.heal();
  daemon.start();
  CHECK(daemon.database("lines_recovered") == 0);
  CHECK(upstream.lines().empty());
}

TEST_CASE("after a purge, InfluxDB gets the later lines and no others, and the totals remember it") {
  const InfluxDb influx;
  const FakeUpstream down({.up = false});
  Daemon daemon({.url = down.url()});
  enqueue(daemon, numbered_lines(50));
  REQUIRE(daemon.command({"purge", "metrics", "--yes"}).exit_code == 0);
  enqueue(daemon, numbered_lines(7, 51));
  REQUIRE(daemon.reload(Relay{.url = influx.url()}.yaml()));
  drain(daemon);
  CHECK(influx.count("m") == 7);
  daemon.stop();
  daemon.start();
  CHECK(daemon.database("lifetime/lines_skipped/purged") == 50);
}

TEST_CASE("a purge lets a sender that waits for room go on, without the old retry delay") {
  for (const std::string spool : {"spool: {max_bytes: 128KiB}", "spool: false, batch_size: 20"}) {
    CAPTURE(spool);
    FakeUpstream upstream;
    upstream.answer_with({.status = 503});
    const Daemon daemon({.url = upstream.url(), .database = fmt::format("{}, {}", spool, long_retry_delay)});
    const Lines lines = wide_lines(1000);
    auto sending = std::async(std::launch::async, [&] { daemon.send(join_lines(lines)); });
    wait_until_full(daemon);
    daemon.wait_for_state("retrying");
    upstream.heal();

    CHECK(daemon.command({"purge", "metrics", "--yes"}).exit_code == 0);
    sending.get();
    const std::int64_t purged = daemon.database("lines_skipped/purged");
    CHECK(purged > 0);
    daemon.wait_for_database("lines_delivered", 1000 - purged);
    Lines stored = upstream.lines();
    CHECK(std::ranges::is_permutation(stored, Lines(lines.begin() + purged, lines.end())));
  }
}

TEST_CASE("a sync write whose request hangs hears of the purge, and the operator of the doubt") {
  FakeUpstream upstream;
  upstream.answer_with(Answer::commit_then_hang);
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "sync_timeout_ms: 40000"}));
  auto writing = std::async(std::launch::async, [&] { return post(daemon, sync_target, "m v=1\nm v=2\n"); });
  upstream.wait_for_requests(1);
  CHECK(daemon.command({"purge", "metrics", "--yes"}).output ==
        "metrics: purged 2 lines; the server may have stored 2 of them\n");
  const Response response = writing.get();
  CHECK(response.status == 502);
  CHECK(response.body == Containing{"purged"});
}

TEST_CASE("purge takes one replica, or all that have the name") {
  const FakeUpstream down({.up = false});
  const Daemon daemon(fmt::format(R"(listeners: [{{listen: "http://127.0.0.1:0"}}]
connections: {{east: {{url: "{0}"}}, west: {{url: "{0}"}}}}
databases: {{metrics: {{connection: [east, west]}}}}
)",
                                  down.url()));
  write(daemon, write_target, "m v=1\nm v=2\n");
  CHECK(daemon.command({"purge", "metrics@west", "--yes"}).output == "metrics@west: purged 2 lines\n");
  write(daemon, write_target, "m v=3\n");
  CHECK(daemon.command({"purge", "metrics", "--yes"}).output ==
        "metrics@east: purged 3 lines\nmetrics@west: purged 1 line\n");
}

}  // namespace
}  // namespace spillway::test
