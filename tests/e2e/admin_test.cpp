#include "e2e/common.hpp"

namespace spillway::test {
namespace {

/// A daemon that has seen a bad line and a failing server, each with text that is not for strangers.
struct Troubled {
  explicit Troubled(const std::string& top_level = {})
      : daemon({.url = upstream.url(), .top_level = top_level}) {
    upstream.answer_with({.status = 503, .body = "private-answer"});
    daemon.send("private-line \x1b[31m\xff\"\nm v=1 1\n");
    daemon.wait_for_database("last_error/status", 503);
  }

  void check_access(const Headers& headers, bool trusted) const {
    const Response stats = daemon.admin("GET", "/stats", headers);
    REQUIRE(stats.status == 200);
    CHECK(Json(stats.body)["databases/metrics/lines_pending"].number() == 1);
    CHECK(stats.body.contains("private-line") == trusted);
    CHECK(stats.body.contains("private-answer") == trusted);
    CHECK(daemon.admin("POST", "/flush", headers).status == (trusted ? 502 : 403));
    CHECK(daemon.admin("POST", "/replay?database=metrics", headers).status == (trusted ? 200 : 403));
  }

  FakeUpstream upstream;
  Daemon daemon;
};

TEST_CASE_FIXTURE(Troubled, "text and POST are for local callers, and others get the counters") {
  check_access({}, true);
  check_access({{"Host", "localhost:8095"}}, true);
  check_access({{"Host", "metrics.example"}}, false);
  check_access({{"Host", "127.0.0.1.example"}}, false);
  check_access({{"Origin", "http://page.example"}}, false);
  check_access({{"Host", "metrics.example"}, {"Authorization", "Bearer "}}, false);
}

TEST_CASE("the admin token makes any caller trusted") {
  const Troubled troubled("admin: {listen: '${ADMIN}', token: open-sesame}");
  troubled.check_access({{"Host", "metrics.example"}, {"Authorization", "Bearer open-sesame"}}, true);
  troubled.check_access({{"Host", "metrics.example"}, {"Authorization", "Bearer open-sesam"}}, false);
}

TEST_CASE("every caller on a Unix admin socket is local, and the commands find it") {
  const Troubled troubled("admin: {listen: 'unix://${DIR}/admin.sock'}");
  troubled.check_access({{"Host", "metrics.example"}}, true);
  CHECK(troubled.daemon.command({"health"}).exit_code == 0);
}

TEST_CASE_FIXTURE(Troubled, "an upstream outage makes the daemon neither unhealthy nor unready") {
  CHECK(daemon.admin("GET", "/healthz").status == 200);
  CHECK(daemon.admin("GET", "/readyz").status == 200);
  const Json database = daemon.stats()["databases/metrics"];
  CHECK(database["last_success"].dump() == "null");
  CHECK(database["spool_bytes"].number() > 0);
  wait_until("the backlog to age", [&] { return daemon.database("oldest_pending_ms") > 0; });
}

TEST_CASE_FIXTURE(Troubled, "status shows the trouble, and no control byte reaches a terminal") {
  const Finished status = daemon.command({"status"});
  CHECK(status.exit_code == 0);
  for (const char* part : {"metrics", "private-answer", "private-line"}) {
    CHECK(status.output == Containing{part});
  }
  CHECK(status.output + daemon.log() != Containing{"\x1b[31m"});
}

TEST_CASE("a JSON log has one object on each line, whatever senders wrote") {
  Troubled troubled("log: {format: json}");
  troubled.daemon.stop();
  CHECK(troubled.daemon.log() == Containing{"private-line"});
  for (const std::string& line : split_lines(troubled.daemon.log())) {
    CAPTURE(line);
    for (const char* field : {"time", "level", "message"}) CHECK(Json(line).has(field));
  }
}

TEST_CASE("one database can be asked for by name, which stays text in JSON, labels and paths") {
  const FakeUpstream upstream;
  const Daemon daemon(R"(
listeners: [{listen: "tcp://127.0.0.1:0", database: metrics}]
connections: {main: {url: "${URL}"}}
databases: {metrics: {connection: main}, '../a"b\c': {connection: main}}
)",
                      {.environment = {{"URL", upstream.url()}}});
  const Json narrowed(daemon.admin("GET", "/stats?database=" + url_encode(R"(../a"b\c)")).body);
  CHECK(narrowed["databases"].items().size() == 1);
  CHECK(narrowed["databases"].has(R"(..~1a"b\c)"));
  CHECK(daemon.admin("GET", "/metrics").body == Containing{R"({database="../a\"b\\c"})"});
  CHECK(run_checked({"find", daemon.path("state"), "-maxdepth", "1", "-name", "a*"}) == "");
  CHECK(daemon.admin("GET", "/stats?database=absent").status == 404);
  CHECK(daemon.admin("POST", "/flush?database=absent").status == 404);
}

TEST_CASE("/metrics tells Prometheus what /stats tells people") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  daemon.send("bad\na v=1 1\nb v=2 2\n");
  daemon.wait_for_database("total_writes", 1);

  const Response metrics = daemon.admin("GET", "/metrics");
  CHECK(metrics.headers.at("content-type") == Containing{"text/plain"});
  const Lines expected{
      fmt::format(R"(spillway_listener_lines_received_total{{listener="{}"}} 3)", daemon.address()),
      fmt::format(R"(spillway_listener_lines_skipped_total{{listener="{}",reason="invalid"}} 1)",
                  daemon.address()),
      "# TYPE spillway_database_lines_delivered_total counter",
      R"(spillway_database_lines_delivered_total{database="metrics"} 2)",
      R"(spillway_database_lines_pending{database="metrics"} 0)",
      R"(spillway_database_state{database="metrics",state="misconfigured"} 0)",
      R"(spillway_database_batch_lines_sum{database="metrics"} 2)",
      R"(spillway_database_request_seconds_bucket{database="metrics",le="+Inf"} 1)"};
  for (const std::string& line : expected) CHECK(metrics.body == Containing{line + "\n"});
}

TEST_CASE("no output shows a secret, even one that the server repeats") {
  FakeUpstream upstream;
  upstream.answer_with([](const Request& request) {
    return Answer{.status = 401, .body = "refused " + request.header("authorization")};
  });
  Relay relay{.url = upstream.url(),
              .database = "when_misconfigured: dead_letter",
              .top_level = "admin: {listen: '${ADMIN}', token: s3cret-admin}\nlog: {level: debug}"};
  SUBCASE("a token, and one in a header") {
    relay.connection = "api: v3, token: s3cret-token, headers: {X-Api-Key: s3cret-header}";
  }
  SUBCASE("a password") {
    relay.connection = "username: ada, password: s3cret-password";
  }
  const Daemon daemon(relay);
  enqueue(daemon, numbered_lines(1));
  drain(daemon);

  std::string shown = daemon.log() + daemon.stats().dump() + daemon.admin("GET", "/metrics").body;
  for (const Command& command :
       {Command{"check"}, {"check", "--connect"}, {"status"}, {"spool", "metrics", "--dead"}}) {
    const Finished finished = daemon.command(command);
    shown += finished.output + finished.errors;
  }
  CHECK(shown == Containing{"refused"});
  CHECK(shown != Containing{"s3cret"});
  CHECK(shown != Containing{upstream.requests().at(0).header("authorization")});
}

}  // namespace
}  // namespace spillway::test
