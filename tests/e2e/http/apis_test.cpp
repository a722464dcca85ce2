#include <map>

#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

TEST_CASE("each write API reads timestamps in the precision that its parameter names") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const std::string v1 = "/write?db=metrics&precision=";
  const std::string v2 = "/api/v2/write?org=any&bucket=metrics&precision=";
  const std::string v3 = "/api/v3/write_lp?db=metrics&precision=";
  const std::map<std::int64_t, std::vector<std::string>> targets_by_unit{
      {1,
       {write_target, v1, v1 + "n", v1 + "ns", v2 + "ns", "/api/v2/write?bucket=metrics", v3 + "nanosecond"}},
      {1'000, {v1 + "u", v1 + "us", v2 + "us", v3 + "microsecond", v3 + "us"}},
      {1'000'000, {v1 + "ms", v2 + "ms", v3 + "millisecond", v3 + "ms"}},
      {1'000'000'000, {v1 + "s", v2 + "s", v3 + "second", v3 + "s"}},
      {60'000'000'000, {v1 + "m"}},
      {3'600'000'000'000, {v1 + "h"}},
  };
  std::size_t count = 0;
  for (const auto& [unit, targets] : targets_by_unit) {
    for (const std::string& target : targets) {
      CAPTURE(target);
      write(daemon, target, "m v=1 7");
      CHECK(upstream.wait_for_lines(++count).back() == fmt::format("m v=1 {}", 7 * unit));
    }
  }
}

TEST_CASE("the v3 API guesses each line's precision unless told") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const std::string body =
      "m v=1 1800000000\nm v=1 1800000000000\nm v=1 1800000000000000\nm v=1 1800000000000000000";
  write(daemon, "/api/v3/write_lp?db=metrics", body);
  write(daemon, "/api/v3/write_lp?db=metrics&precision=auto", body);
  CHECK(upstream.wait_for_lines(8) == Lines(8, "m v=1 1800000000000000000"));
}

TEST_CASE("a time in milliseconds is read as such only where no precision is given") {
  const FakeUpstream upstream;
  Daemon daemon(over_http({.url = upstream.url()}));
  const std::string line = "m v=1 1800000000000";
  write(daemon, write_target, line);
  write(daemon, write_target + "&precision=ns", line);
  REQUIRE(daemon.reload(over_http({.url = upstream.url(), .listener = "precision: ns"}).yaml()));
  write(daemon, write_target, line);
  write(daemon, "/api/v3/write_lp?db=metrics", line);
  CHECK(upstream.wait_for_lines(4) == Lines{line + "000000", line, line, line});
  CHECK(daemon.listener("lines_repaired") == 1);
  CHECK(daemon.listener("lines_with_suspect_time") == 3);
}

TEST_CASE("an unknown precision is refused rather than read as nanoseconds") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const Response response = post(daemon, write_target + "&precision=days", "m v=1 1");
  CHECK(response.status == 400);
  CHECK(response.body == Containing{"precision"});
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("the untimed lines of one request share a stamp, however many they are") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const Lines lines(30'000, "untimed,host=a v=1");
  write(daemon, write_target, join_lines(lines));
  const Lines stamped = without_repeats(upstream.wait_for_lines(lines.size()));
  REQUIRE(stamped.size() == 1);
  CHECK(stamped.front().starts_with(lines.front() + ' '));
}

TEST_CASE("a request stays in one batch although it holds more than ten times batch_size") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .database = "batch_size: 2"}));
  const std::string body = join_lines(numbered_lines(10'000));
  write(daemon, write_target, body);
  CHECK(upstream.wait_for_requests(1).front().body.size() == body.size());
}

TEST_CASE("a body is cleaned like socket input, whatever its content type") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  write(daemon, "/write?consistency=all&db=metrics&precision=ns&rp=&u=root&p=root",
        "\xEF\xBB\xBF# note\r\na v=.5 1\r\n\r\nb s=\"x+y%20&z\" 2",
        {{"Content-Type", "application/x-www-form-urlencoded"}});
  CHECK(upstream.wait_for_lines(2) == Lines{"a v=0.5 1", "b s=\"x+y%20&z\" 2"});
}

TEST_CASE("an empty write, with which clients test their settings, succeeds") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  write(daemon, write_target, "");
  write(daemon, write_target, "\n");
  write(daemon, write_target, "", gzipped);
  write(daemon, sync_target, "");
  write(daemon, "/api/v2/write?bucket=metrics", "");
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("lines that got a 204 survive kill -9") {
  FakeUpstream upstream({.up = false});
  std::string fsync;
  SUBCASE("acked") {
    fsync = "acked";
  }
  SUBCASE("interval") {
    fsync = "interval";
  }
  Daemon daemon(over_http({.url = upstream.url(), .database = "spool: {fsync: " + fsync + "}"}));
  const Lines lines = numbered_lines(10'000);
  write(daemon, write_target, join_lines(lines));
  daemon.kill();
  upstream.start();
  daemon.start();
  CHECK(upstream.wait_for_lines(lines.size()) == lines);
}

TEST_CASE("ping and health answer as InfluxDB does, and need no token") {
  const FakeUpstream upstream({.up = false});
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "token: sesame"}));
  for (const char* method : {"GET", "HEAD"}) {
    const Response ping = http_call(method, daemon.address(), "/ping", "", gzipped);
    CHECK(ping.status == 204);
    CHECK(ping.headers.at("x-influxdb-version") == "1.8.10");
    CHECK(ping.headers.contains("x-influxdb-build"));
  }
  const Response health = http_call("GET", daemon.address(), "/health");
  REQUIRE(health.status == 200);
  CHECK(Json(health.body)["status"].text() == "pass");
  CHECK(Json(http_call("GET", daemon.address(), "/ready").body)["status"].text() == "ready");
  CHECK(Json(http_call("GET", daemon.address(), "/ping?verbose=true").body)["version"].text() == "1.8.10");
  for (const char* path : {"/status", "/api/v2/ping", "/api/v2/ready", "/api/v2/health"}) {
    CHECK(http_call("GET", daemon.address(), path).status / 100 == 2);
  }
}

TEST_CASE(
    "CREATE DATABASE succeeds in the query or in a form, and is not passed on to a server that has it") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const Headers form{{"Content-Type", "application/x-www-form-urlencoded"}};
  for (Response response : {post(daemon, "/query?q=CREATE+DATABASE+%22metrics%22", ""),
                            post(daemon, "/query?db=&q=create%20database%20metrics%0A", "", gzipped),
                            post(daemon, "/query", "q=CREATE+DATABASE+%22metrics%22", form)}) {
    REQUIRE(response.status == 200);
    CHECK(response.headers["content-type"] == Containing{"application/json"});
    CHECK(Json(response.body).dump() == R"({"results":[{"statement_id":0}]})");
  }
  check_nothing_kept(daemon, upstream);
  CHECK(upstream.requests().size() == 1);
}

TEST_CASE("a real query, another path and another method get an error") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  CHECK(Json(post(daemon, "/query?db=metrics&q=SELECT+*+FROM+m", "").body).has("error"));
  CHECK(post(daemon, "/query", "").status == 400);
  CHECK(post(daemon, "/elsewhere", "m v=1 1").status == 404);
  CHECK(http_call("GET", daemon.address(), "/stats").status == 404);
  CHECK(http_call("GET", daemon.address(), write_target).status == 405);
  check_nothing_kept(daemon, upstream);
}

}  // namespace
}  // namespace spillway::test
