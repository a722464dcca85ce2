#include <set>

#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

Headers with_token(const std::string& token) {
  return {{"Authorization", "Token " + token}};
}

struct Teams {
  int status(const std::string& token, const std::string& target) const {
    return post(daemon, target, "m v=1 1", with_token(token)).status;
  }

  FakeUpstream upstream;
  Daemon daemon{fmt::format(R"(listeners:
  - listen: "http://127.0.0.1:0"
    database: [team_a, team_b]
    tokens:
      - {{token: alpha, databases: [team_a, "team_a_*", "*_of_a"]}}
      - {{token: beta, databases: [team_b, secret, twin_1, twin_2]}}
connections: {{main: {{url: "{0}"}}, copy: {{url: "{0}"}}}}
defaults: {{connection: main, flush_interval_ms: 20}}
databases:
  team_a: {{}}
  team_b: {{connection: [main, copy]}}
  team_a/audit: {{database: team_b}}
  secret: {{database: team_a_secret}}
  twin_1: {{database: team_a_twins}}
  twin_2: {{database: team_a_twins}}
  "*": {{}}
)",
                            upstream.url())};
};

TEST_CASE_FIXTURE(Teams, "a token writes to its own databases, their policies and its part of the template") {
  for (const char* target :
       {"/write?db=team_a", "/write?db=team_a&rp=autogen", "/write?", "/api/v2/write?bucket=team_a_x",
        "/api/v2/write?bucket=team_a_x/week", "/api/v3/write_lp?db=all_of_a"}) {
    CAPTURE(target);
    CHECK(status("alpha", target + std::string("&sync=true")) == 204);
  }
  CHECK(daemon.database("lines_received", "team_a") == 3);
  CHECK(daemon.database("lines_received", "team_b@main") == 0);
  CHECK(status("beta", "/write?db=team_b") == 204);
  CHECK(daemon.database("lines_received", "team_b@copy") == 1);
  CHECK(post(daemon, "/write?db=team_a&p=alpha", "m v=1 1").status == 204);
  CHECK(status("gamma", "/write?db=team_a") == 401);
}

TEST_CASE_FIXTURE(Teams,
                  "no API, policy or spelling takes a token to another's database, or shows that it exists") {
  const std::size_t databases = daemon.stats()["databases"].items().size();
  std::set<std::string> answers;
  for (const std::string name :
       {"team_b", "team_%62", "team_b@main", "team_b/", "team_b/autogen", "team_b/x_of_a", "team_b&rp=x_of_a",
        "team_b&rp=autogen", "team_a/audit", "team_a&rp=audit", "TEAM_A", "secret", "team_a_secret",
        "team_a_secret&rp=week", "team_a_secret/week", "team_a_twins", "absent", "*"}) {
    for (const std::string api : {"/write?db=", "/api/v2/write?bucket=", "/api/v3/write_lp?db="}) {
      const Response response = post(daemon, api + name, "m v=1 1", with_token("alpha"));
      CHECK_MESSAGE(response.status == 403, api, name);
      answers.insert(response.body);
    }
  }
  CHECK(answers.size() == 1);
  for (const std::string name : {"team_b", "absent"}) {
    CHECK(status("alpha", "/query?q=CREATE+DATABASE+" + name) == 403);
  }
  CHECK(daemon.listener("lines_received") == 0);
  CHECK(daemon.stats()["databases"].items().size() == databases);

  const Response shown = post(daemon, "/query?db=team_b&q=SHOW+DATABASES", "", with_token("alpha"));
  CHECK(Json(shown.body)["results/0/series/0/values"].dump() == R"([["team_a"]])");
}

TEST_CASE("a listener's single token is confined to its database, though a route may send further") {
  const FakeUpstream upstream;
  const std::string databases =
      "databases: {team_a: {}, team_b: {}}\nroutes: [{measurement: audit, to: [team_b]}]";
  const Daemon confined(with_databases(upstream.url(), databases, "token: t, database: team_a"));
  CHECK(post(confined, "/write?db=team_b", "m v=1 1", with_token("t")).status == 403);
  write(confined, "/write?db=team_a&sync=true", "audit v=1 1", with_token("t"));
  CHECK(lines_for(upstream, "team_b") == Lines{"audit v=1 1"});

  const Daemon free(with_databases(upstream.url(), "databases: {team_a: {}, '*': {}}", "token: t"));
  write(free, "/write?db=team_b", "m v=1 1", with_token("t"));
}

TEST_CASE("each of a listener's tokens follows its file") {
  const FakeUpstream upstream;
  const TempDirectory secrets;
  write_file(secrets / "token", "first\n");
  const Daemon daemon(over_http(
      {.url = upstream.url(),
       .listener = fmt::format("tokens: [{{token_file: {}, databases: metrics}}]", secrets / "token")}));
  write_file(secrets / "token", "second\n");
  wait_until("the new token to work",
             [&] { return post(daemon, write_target, "m v=1 1", with_token("second")).status == 204; });
  CHECK(post(daemon, write_target, "m v=1 1", with_token("first")).status == 401);
}

TEST_CASE("a list of tokens that would protect nothing stops the start") {
  for (const std::string tokens :
       {"[]", "[{databases: metrics}]", "[{token: t}]", "[{token: '${UNSET:-}', databases: a}]"}) {
    const Daemon daemon(Daemon::NotStarted{},
                        over_http({.url = "http://127.0.0.1:1", .listener = "tokens: " + tokens}).yaml());
    CHECK_MESSAGE(daemon.command({"check"}).exit_code == 2, tokens);
  }
}

}  // namespace
}  // namespace spillway::test
