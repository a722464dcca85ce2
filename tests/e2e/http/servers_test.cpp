#include "e2e/http/client.hpp"
#include "support/influxdb.hpp"

namespace spillway::test {
namespace {

/// The same requests go to the database `direct` and, through the daemon, to `metrics`.
struct BothWays {
  void send(const std::string& parameters, const std::string& body) const {
    const int status = http_call("POST", influx.url(), "/write?db=direct" + parameters, body).status;
    CHECK(post(daemon, sync_target + parameters, body).status == status);
  }

  InfluxDb influx{{"metrics", "direct"}};
  Daemon daemon{over_http({.url = influx.url()})};
};

TEST_CASE_FIXTURE(BothWays,
                  "a request stores the same points through the daemon as directly, in each precision") {
  for (const std::string precision : {"", "n", "ns", "u", "ms", "s", "m", "h"}) {
    CAPTURE(precision);
    send("&precision=" + precision, fmt::format(R"(# a comment
p{0},z=1,a=x\ y f=.5,i=-7i,b=T,s="say \"é\",
twice" 470001
p{0},z=2 f=1e3 -5
p{0},z=2 f=2 -5
broken
p{0} f=1. 0)",
                                                precision));
    const std::string select = "SELECT * FROM p" + precision;
    CHECK(Json(influx.rows(select, "direct")).items().size() == 3);
    CHECK(influx.rows(select) == influx.rows(select, "direct"));
  }
}

TEST_CASE_FIXTURE(BothWays, "untimed lines store the same points through the daemon as directly") {
  const std::map<std::string, std::int64_t> units{{"ns", 1},
                                                  {"u", 1'000},
                                                  {"ms", 1'000'000},
                                                  {"s", 1'000'000'000},
                                                  {"m", 60'000'000'000},
                                                  {"h", 3'600'000'000'000}};
  const auto now = [] { return std::chrono::system_clock::now().time_since_epoch() / 1ns; };
  for (const auto& [precision, unit] : units) {
    INFO(std::string(precision));
    const std::int64_t before = now();
    send("&precision=" + precision, fmt::format("u{0},k=a v=1\nu{0},k=a v=2\nu{0},k=b v=3\n", precision));
    for (const char* database : {"direct", "metrics"}) {
      // One stamp for all, cut to the request's precision, so the second line overwrites the first.
      const Json rows(influx.rows("SELECT k, v FROM u" + precision, database));
      const std::int64_t stamp = rows["0/0"].number();
      CHECK(rows.dump() == fmt::format(R"([[{0},"a",2],[{0},"b",3]])", stamp));
      CHECK(stamp % unit == 0);
      CHECK(stamp >= before - before % unit);
      CHECK(stamp <= now());
    }
  }
}

TEST_CASE_FIXTURE(BothWays, "an empty tag, bare quotes and Latin-1 are mended and stored") {
  write(daemon, sync_target, "calls,error=,route=home n=4 1");
  CHECK(influx.query("SHOW SERIES")["series/0/values"].dump() == R"([["calls,route=home"]])");

  send("", R"(door text="gate "B" open",n=1 2)");
  CHECK(influx.rows("SELECT text, n FROM door") == R"([[2,"gate \"B\" open",1]])");
  CHECK(influx.rows("SELECT * FROM door") == influx.rows("SELECT * FROM door", "direct"));

  send("", "kettle t=64.5,unit=\"\260C\" 3");
  CHECK(influx.rows("SELECT t, unit FROM kettle") == "[[3,64.5,\"\uFFFDC\"]]");
  CHECK(daemon.listener("lines_repaired") == 3);
}

TEST_CASE("requests of different precision in one flush are stored a millisecond apart") {
  const InfluxDb influx;
  const Daemon daemon(over_http({.url = influx.url(), .database = no_timer}));
  write(daemon, write_target + "&precision=s", "p v=1 1800000000");
  write(daemon, sync_target + "&precision=ms", "p v=2 1800000000001");
  CHECK(influx.rows("SELECT v FROM p") == "[[1800000000000000000,1],[1800000000001000000,2]]");
  daemon.wait_for_database("total_writes", 1);
}

TEST_CASE("InfluxDB stores what the template sends under the request's name and retention policy") {
  const std::string name = "a&b=c";
  const InfluxDb influx({name});
  influx.query("CREATE RETENTION POLICY other ON \"a&b=c\" DURATION INF REPLICATION 1");
  const Daemon daemon(with_databases(influx.url(), "databases: {'*': {write_opts: {unsigned: signed}}}"));
  const std::string target = "/write?sync=true&db=" + url_encode(name);
  write(daemon, target, "m v=1u 1");
  write(daemon, target + "&rp=other", "m v=2u 2");
  CHECK(influx.rows("SELECT v FROM m", name) == "[[1,1]]");
  CHECK(influx.rows("SELECT v FROM other.m", name) == "[[2,2]]");

  const Response conflict = post(daemon, target, "m v=true 3");
  CHECK(conflict.status == 400);
  CHECK(conflict.body == Containing{"field type conflict"});
}

TEST_CASE(
    "VictoriaMetrics stores the points, also one in unnamed milliseconds, and none from inside a string") {
  const TempDirectory data;
  const Socket port = Socket::bind("tcp://127.0.0.1:0");
  const std::string url = "http://" + port.authority();
  const Process server({server_binary("victoria-metrics"), "-httpListenAddr=" + port.authority(),
                        "-storageDataPath=" + data / "storage", "-retentionPeriod=100y"});
  wait_until("VictoriaMetrics to start", [&] { return http_call("GET", url, "/health").status == 200; });
  const Daemon daemon(
      over_http({.url = url, .connection = "api: victoriametrics", .database = "write_opts: {gzip: true}"}));
  write(daemon, sync_target + "&precision=s",
        "note s=\"a\nphantom v=9 1700000000000000000\nb\",n=1i 1700000000\ncpu,host=a v=.5 1700000001");
  write(daemon, sync_target, "meter kwh=5 1700000002000");

  const auto exported = [&](const std::string& name) {
    return http_call("GET", url, "/api/v1/export?match%5B%5D=" + name).body;
  };
  wait_until("the points to be searchable", [&] {
    http_call("GET", url, "/internal/force_flush");
    return !exported("cpu_v").empty() && !exported("note_n").empty() && !exported("meter_kwh").empty();
  });
  CHECK(
      Json(exported("cpu_v")).dump() ==
      R"({"metric":{"__name__":"cpu_v","db":"metrics","host":"a"},"timestamps":[1700000001000],"values":[0.5]})");
  CHECK(Json(exported("meter_kwh"))["timestamps"].dump() == "[1700000002000]");
  CHECK(exported("phantom_v").empty());
}

}  // namespace
}  // namespace spillway::test
