#include "e2e/http/client.hpp"
#include "support/influxdb.hpp"

namespace spillway::test {
namespace {

Response ask(const Daemon& daemon, const std::string& statement, const std::string& database = {}) {
  return post(daemon, fmt::format("/query?db={}&q={}", database, url_encode(statement)), "");
}

TEST_CASE("SHOW DATABASES lists the names that a write may use") {
  const FakeUpstream upstream;
  const Daemon daemon(with_databases(upstream.url(), "databases: {a: {database: upstream}, '*': {}}"));
  write(daemon, "/write?db=made", "m v=1 1");
  CHECK(Json(ask(daemon, "show databases;", "asked").body)["results/0/series/0/values"].dump() ==
        R"([["a"],["asked"],["made"],["upstream"]])");
}

TEST_CASE("a database that a client or the configuration asks for is created on InfluxDB, and no other") {
  InfluxDb influx;
  influx.stop();
  Daemon daemon(with_databases(influx.url(), "databases: {listed: {create_database: true}, '*': {}}"));
  const std::string name = R"(a "b"; c)";
  CHECK(ask(daemon, R"(CREATE DATABASE "a \"b\"; c")").status == 200);
  daemon.kill();
  influx.start();
  daemon.start();
  for (const std::string& database : {name, std::string("listed")}) {
    write(daemon, "/write?sync=true&db=" + url_encode(database), "m v=1 1");
    CHECK(influx.count("m", database) == 1);
  }
  write(daemon, "/write?db=typo", "m v=1 1");
  daemon.wait_for_state("misconfigured", "typo");
  CHECK(ask(daemon, "CREATE DATABASE typo").status == 200);
  daemon.wait_for_database("lines_delivered", 1, "typo");
}

TEST_CASE("lines wait if the server will not create their database, and a check creates nothing") {
  FakeUpstream upstream;
  upstream.answer_with([](const Request& request) {
    if (request.target.starts_with("/query")) {
      return Answer{.status = 403, .body = R"({"error":"requires admin"})"};
    }
    return Answer{.status = 404, .body = R"({"error":"database not found: \"metrics\""})"};
  });
  const Daemon daemon(over_http({.url = upstream.url(), .database = "create_database: true"}));
  CHECK(daemon.command({"check", "--connect"}).exit_code == 0);
  CHECK(upstream.requests().size() == 1);
  write(daemon, write_target, "m v=1 1");
  daemon.wait_for_log("requires admin");
  upstream.heal();
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
}

TEST_CASE("CREATE DATABASE gets an error where spillway cannot make it true") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  CHECK(ask(daemon, "CREATE DATABASE other").status == 404);
  CHECK(ask(daemon, "CREATE DATABASE metrics WITH DURATION 1d").status == 400);
  CHECK(ask(daemon, "CREATE DATABASE metrics; DROP DATABASE x").status == 400);
  CHECK(ask(daemon, "CREATE DATABASE metrics WITH NAME autogen").status == 200);

  const Daemon over_v2(over_http({.url = upstream.url(), .connection = "api: v2"}));
  CHECK(ask(over_v2, "CREATE DATABASE metrics").body == Containing{"cannot create the bucket"});
}

}  // namespace
}  // namespace spillway::test
