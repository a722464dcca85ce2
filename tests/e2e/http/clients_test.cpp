#include <filesystem>

#include "e2e/http/client.hpp"
#include "support/influxdb.hpp"

namespace spillway::test {
namespace {

TEST_SUITE_BEGIN("heavy");

/// Each client writes v=1 to v=200, at as many seconds, to the measurement `client`.
struct RealClient {
  void check_points() const {
    drain(daemon);
    CHECK(influx.rows("SELECT count(v), sum(v) FROM client WHERE place = 'a b'") == "[[0,200,20100]]");
    CHECK(influx.rows("SELECT last(v) FROM client") == "[[200000000000,200]]");
  }

  static std::string lines(std::int64_t unit = 1) {
    std::string text;
    for (std::int64_t n = 1; n <= 200; ++n) text += fmt::format("client,place=a\\ b v={}i {}\n", n, n * unit);
    return text;
  }

  void run_node(const std::string& script) const {
    REQUIRE_MESSAGE(std::filesystem::exists(SPILLWAY_NODE_MODULES),
                    "the npm clients are missing; run ./dev test");
    run_checked({"node", SPILLWAY_CLIENT_SCRIPTS "/" + script, daemon.address(), "sesame"},
                {.environment = {{"NODE_PATH", SPILLWAY_NODE_MODULES}}});
  }

  InfluxDb influx;
  Daemon daemon{over_http({.url = influx.url(), .listener = "token: sesame"})};
  std::string port = daemon.address().substr(daemon.address().rfind(':') + 1);
};

TEST_CASE_FIXTURE(RealClient, "python3-influxdb writes through the daemon, with and without gzip") {
  run_checked({"/usr/bin/python3", "-", port}, {.input = R"(
import sys
from influxdb import InfluxDBClient

for gzip, numbers in (False, range(1, 101)), (True, range(101, 201)):
    client = InfluxDBClient("127.0.0.1", int(sys.argv[1]), password="sesame", database="metrics", gzip=gzip)
    assert client.ping()
    client.create_database("metrics")
    points = [{"measurement": "client", "tags": {"place": "a b"}, "fields": {"v": n}, "time": n} for n in numbers]
    client.write_points(points, time_precision="s")
)"});
  check_points();
}

TEST_CASE_FIXTURE(RealClient, "influx -import writes through the daemon") {
  write_file(daemon.path("export"),
             "# DDL\nCREATE DATABASE metrics\n# DML\n# CONTEXT-DATABASE: metrics\n" + lines());
  run_checked({server_binary("influx"), "-host=127.0.0.1", "-port=" + port, "-username=anyone",
               "-password=sesame", "-import", "-precision=s", "-path=" + daemon.path("export")});
  check_points();
}

TEST_CASE_FIXTURE(RealClient, "@influxdata/influxdb-client writes through the daemon") {
  run_node("influxdb_client.cjs");
  check_points();
}

TEST_CASE_FIXTURE(RealClient, "@influxdata/influxdb3-client writes through the daemon, by v2 and by v3") {
  run_node("influxdb3_client.cjs");
  check_points();
}

TEST_CASE_FIXTURE(RealClient, "curl writes through the daemon, with a body large enough for Expect") {
  const Finished curl = run({"curl", "--verbose", "--fail", "--user", "anyone:sesame", "--data-binary", "@-",
                             daemon.address() + write_target + "&precision=ns"},
                            {.input = lines(1'000'000'000) + join_lines(numbered_lines(100'000))});
  CHECK(curl.exit_code == 0);
  CHECK(curl.errors == Containing{"100 Continue"});
  check_points();
  CHECK(influx.count("m") == 100'000);
}

TEST_CASE("collectd writes through the daemon over UDP") {
  const InfluxDb influx;
  const Daemon daemon({.url = influx.url(), .listen = "udp://127.0.0.1:0", .listener = "precision: ms"});
  const std::string program = server_binary("../sbin/collectd");
  write_file(daemon.path("collectd.conf"),
             fmt::format(R"(Hostname "here"
Interval 0.1
BaseDir "{0}"
PluginDir "{1}/lib/collectd"
TypesDB "{1}/share/collectd/types.db"
LoadPlugin memory
LoadPlugin write_influxdb_udp
<Plugin write_influxdb_udp>
  Server "127.0.0.1" "{2}"
</Plugin>
)",
                         daemon.path(""), std::filesystem::path(program).parent_path().parent_path().string(),
                         daemon.address().substr(daemon.address().rfind(':') + 1)));
  Process collectd({program, "-f", "-C", daemon.path("collectd.conf")});
  wait_until("recent points from collectd", [&] {
    if (!collectd.running()) throw std::runtime_error("collectd ended:\n" + collectd.errors());
    return influx.rows("SELECT value FROM memory WHERE host = 'here' AND time > now() - 1m") != "[]";
  });
  CHECK(daemon.listener("lines_skipped/invalid") == 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace spillway::test
