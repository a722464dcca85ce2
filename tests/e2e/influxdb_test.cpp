#include "support/influxdb.hpp"
#include "e2e/common.hpp"

namespace spillway::test {
namespace {

TEST_CASE("points from all four kinds of socket can be queried from two InfluxDB databases") {
  const InfluxDb influx({"network", "local"});
  const Daemon daemon(R"(
listeners:
  - {listen: "tcp://127.0.0.1:0", database: network}
  - {listen: "udp://127.0.0.1:0", database: network, precision: s}
  - {listen: "unix://${DIR}/stream.sock", database: local}
  - {listen: "unixgram://${DIR}/datagram.sock", database: [local, network]}
connections:
  main: {url: "${URL}"}
defaults: {connection: main, flush_interval_ms: 20}
databases: {network: {}, local: {}}
)",
                      {.environment = {{"URL", influx.url()}}});

  daemon.send("m,via=tcp v=1.5 1800000000000000001\nnot a point\n", 0);
  daemon.send("m,via=udp v=2.5 1800000001", 1);
  daemon.send("m,via=unix\\ stream v=3.5 3\n", 2);
  daemon.send("m,via=unixgram v=4.5 4\n", 3);
  daemon.wait_for_database("lines_delivered", 3, "network");
  daemon.wait_for_database("lines_delivered", 2, "local");

  CHECK(influx.rows("SELECT via, v FROM m", "network") ==
        R"([[4,"unixgram",4.5],[1800000000000000001,"tcp",1.5],[1800000001000000000,"udp",2.5]])");
  CHECK(influx.rows("SELECT via, v FROM m", "local") == R"([[3,"unix stream",3.5],[4,"unixgram",4.5]])");
  CHECK(daemon.listener("lines_received", 0) == 2);
  CHECK(daemon.listener("lines_skipped/invalid", 0) == 1);
  for (const std::size_t listener : {0, 1, 2, 3}) CHECK(daemon.listener("lines_routed", listener) == 1);
  CHECK(daemon.database("lines_received", "network") == 3);
  CHECK(daemon.database("lines_received", "local") == 2);
}

TEST_CASE("InfluxDB stores every untimed point of one series, sent with gzip") {
  const InfluxDb influx;
  const Daemon daemon({.url = influx.url(), .database = "write_opts: {gzip: true}"});
  enqueue(daemon, Lines(5000, "m v=1i"));
  drain(daemon);
  CHECK(influx.count("m") == 5000);
}

TEST_CASE("a million lines survive an outage of InfluxDB and kill -9" * doctest::test_suite("heavy")) {
  InfluxDb influx;
  Daemon daemon({.url = influx.url()});
  influx.stop();
  enqueue(daemon, numbered_lines(1'000'000));
  daemon.kill();

  influx.start();
  daemon.start();
  daemon.wait_for_database("lines_delivered", 1'000'000);
  CHECK(daemon.database("lines_recovered") == 1'000'000);
  CHECK(influx.rows("SELECT count(v), sum(v) FROM m") == "[[0,1000000,500000500000]]");
}

TEST_CASE("three type conflicts among 5,000 lines become dead letters, and a replay stores them") {
  const InfluxDb influx;
  const Daemon daemon({.url = influx.url(), .database = no_timer});
  REQUIRE(http_call("POST", influx.url(), "/write?db=metrics", "typed v=0.5 1").status == 204);
  const Lines conflicts{"typed v=1i 11", "typed v=2i 12", "typed v=3i 13"};
  Lines lines = numbered_lines(5000);
  lines[17] = conflicts[0];
  lines[2600] = conflicts[1];
  lines[4999] = conflicts[2];

  enqueue(daemon, lines);
  drain(daemon);
  CHECK(influx.count("m") == 4997);
  CHECK(daemon.database("lines_delivered") == 4997);
  CHECK(daemon.database("lines_skipped/rejected") == 3);
  REQUIRE(dead_lines(daemon) == conflicts);
  CHECK(dead_letters(daemon)[0]["detail"].text() == Containing{"field type conflict"});

  influx.query("DROP MEASUREMENT typed");
  CHECK(daemon.command({"replay", "metrics"}).exit_code == 0);
  daemon.wait_for_database("lines_replayed", 3);
  CHECK(daemon.admin("POST", "/flush").status == 200);
  CHECK(influx.rows("SELECT v FROM typed") == "[[11,1],[12,2],[13,3]]");
  CHECK(daemon.database("dead_letters/lines") == 0);
}

TEST_CASE("hundreds of type conflicts in two fields cost exactly those lines") {
  const InfluxDb influx({"metrics"});
  const Daemon daemon({.url = influx.url()});
  enqueue(daemon, {"m v=1i,w=1i 1"});
  drain(daemon);
  Lines lines;
  Lines conflicts;
  for (int n = 0; n < 3000; ++n) {
    const char* fields = n % 10 != 0 ? "v=1i,w=1i" : n % 20 == 0 ? "v=1.5,w=1i" : "v=1i,w=\"x\"";
    lines.push_back(fmt::format("m {} {}", fields, n + 2));
    if (n % 10 == 0) conflicts.push_back(lines.back());
  }
  enqueue(daemon, lines);
  drain(daemon);
  CHECK(influx.count("m") == 2701);
  CHECK(dead_lines(daemon) == conflicts);
}

TEST_CASE("lines are held until what InfluxDB lacks has been created") {
  const InfluxDb influx({"other"});
  const Daemon daemon({.url = influx.url(), .database = "write_opts: {retention_policy: kept}"});
  enqueue(daemon, numbered_lines(10));
  daemon.wait_for_database("last_error/status", 404);
  daemon.wait_for_state("misconfigured");

  influx.query("CREATE DATABASE metrics");
  daemon.wait_for_database("last_error/status", 500);
  daemon.wait_for_state("misconfigured");

  influx.query("CREATE RETENTION POLICY kept ON metrics DURATION INF REPLICATION 1");
  daemon.wait_for_database("lines_delivered", 10);
  CHECK(influx.rows("SELECT count(v) FROM kept.m") == "[[0,10]]");
}

TEST_CASE("a batch over InfluxDB's body limit arrives in parts") {
  const InfluxDb influx({"metrics"}, {{"INFLUXDB_HTTP_MAX_BODY_SIZE", "20000"}});
  const Daemon daemon({.url = influx.url()});
  enqueue(daemon, numbered_lines(5000));
  drain(daemon);
  CHECK(influx.count("m") == 5000);
}

TEST_CASE("check --connect tries InfluxDB without writing a point") {
  const InfluxDb influx;
  const Daemon good(Daemon::NotStarted{}, Relay{.url = influx.url()}.yaml());
  CHECK(good.command({"check", "--connect"}).exit_code == 0);
  CHECK(influx.rows("SHOW MEASUREMENTS") == "[]");

  const Daemon bad(Daemon::NotStarted{}, Relay{.url = influx.url(), .database = "database: absent"}.yaml());
  const Finished check = bad.command({"check", "--connect"});
  CHECK(check.exit_code == 1);
  CHECK(check.output + check.errors == Containing{"database not found"});
}

}  // namespace
}  // namespace spillway::test
