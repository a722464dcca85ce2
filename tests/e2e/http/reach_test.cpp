#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

std::string cluster(const FakeUpstream& first, const FakeUpstream& second, const std::string& keys = {}) {
  return fmt::format(R"(
listeners: [{{listen: "http://127.0.0.1:0"}}]
connections: {{main: {{url: ["{}", "{}/prefix"], {}}}}}
databases: {{metrics: {{connection: main, base_retry_delay_ms: 5, write_opts: {{timeout_ms: 1000}}}}}})",
                     first.url(), second.url(), keys);
}

TEST_CASE("writes move to the next node when the first fails, and stay there") {
  FakeUpstream first;
  const FakeUpstream second;
  const Daemon daemon(cluster(first, second));
  write(daemon, sync_target, "m v=1 1");
  SUBCASE("it is down") {
    first.stop();
  }
  SUBCASE("it answers 503") {
    first.answer_with({.status = 503});
  }
  SUBCASE("it hangs") {
    first.answer_with(Answer::hang());
  }
  write(daemon, sync_target, "m v=2 2");
  const std::size_t attempts = first.requests().size();
  write(daemon, sync_target, "m v=3 3");

  CHECK(first.lines() == Lines{"m v=1 1"});
  CHECK(first.requests().size() == attempts);
  CHECK(second.lines() == Lines{"m v=2 2", "m v=3 3"});
  CHECK(second.requests().front().target.starts_with("/prefix/write?"));
}

TEST_CASE("writes return to the first node once it is back") {
  FakeUpstream first({.up = false});
  const FakeUpstream second;
  const Daemon daemon(cluster(first, second, "max_connection_age_ms: 200"));
  std::size_t count = 0;
  const auto write_next = [&] { write(daemon, sync_target, numbered_lines(1, ++count).front()); };
  write_next();
  first.start();
  wait_until("the first node to get lines", [&] {
    write_next();
    return !first.lines().empty();
  });
  CHECK(join_lines(second.lines()) + join_lines(first.lines()) == join_lines(numbered_lines(count)));
}

TEST_CASE("a line that one node refuses is not offered to the next") {
  FakeUpstream first;
  first.answer_with({.status = 400, .body = R"({"error":"partial write: field type conflict dropped=1"})"});
  const FakeUpstream second;
  const Daemon daemon(cluster(first, second));
  CHECK(post(daemon, sync_target, "m v=1 1").status == 400);
  CHECK(second.requests().empty());
}

TEST_CASE("extra headers go with every request, and their values are shown nowhere") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http(
      {.url = upstream.url(), .connection = "headers: {X-Scope-OrgID: tenant-7, User-Agent: mine}"}));
  write(daemon, sync_target, "m v=1 1", {{"X-From-Client", "1"}});
  write(daemon, sync_target, "m v=2 2");
  for (const Request& request : upstream.wait_for_requests(2)) {
    CHECK(request.header("x-scope-orgid") == "tenant-7");
    CHECK(request.header("user-agent") == "mine");
    CHECK(request.header("x-from-client").empty());
  }
  CHECK(daemon.command({"check"}).output + daemon.log() != Containing{"tenant-7"});
}

/// A server that the daemon knows by a name which does not look like loopback, and two proxies.
struct Proxies {
  /// Writes one line, and says who got it.
  std::string way_to(const std::string& url, const std::string& connection, Environment environment) const {
    write_file(etc / "hosts", "127.0.0.1 database.test\n");
    write_file(etc / "nsswitch.conf", "hosts: files\n");
    environment.insert({{"ETC", etc.path()}, {"http_proxy", from_environment.url()}});
    const Daemon daemon(over_http({.url = url, .connection = connection}),
                        {.environment = environment,
                         .wrapper = after_private_mounts(
                             "for f in hosts nsswitch.conf; do mount --bind $ETC/$f /etc/$f; done")});
    write(daemon, sync_target, "m v=1 1");
    if (!from_environment.lines().empty()) return "environment";
    return configured.lines().empty() ? "direct" : "configured";
  }

  TempDirectory etc;
  FakeUpstream server;
  FakeUpstream from_environment;
  FakeUpstream configured;
  std::string named_url = "http://database.test" + server.authority().substr(server.authority().find(':'));
};

TEST_CASE_FIXTURE(Proxies, "without a proxy key the environment is followed") {
  SUBCASE("http_proxy") {
    REQUIRE(way_to(named_url, "", {{"no_proxy", "base.test,other.test"}}) == "environment");
    CHECK(from_environment.requests().front().target.starts_with(named_url + "/write?"));
  }
  SUBCASE("no_proxy") {
    CHECK(way_to(named_url, "", {{"no_proxy", "other.test, .test"}}) == "direct");
  }
  SUBCASE("but never to loopback") {
    CHECK(way_to(server.url(), "", {{"no_proxy", "other.test"}}) == "direct");
  }
}

TEST_CASE_FIXTURE(Proxies, "a configured proxy is used with its password, whatever the environment says") {
  const std::string key = "proxy: 'http://user:secret@" + configured.authority() + "'";
  REQUIRE(way_to(named_url, key, {{"no_proxy", "*"}}) == "configured");
  CHECK(configured.requests().front().header("proxy-authorization") == "Basic dXNlcjpzZWNyZXQ=");
}

TEST_CASE_FIXTURE(Proxies, "proxy: none ignores the environment") {
  CHECK(way_to(named_url, "proxy: none", {}) == "direct");
}

}  // namespace
}  // namespace spillway::test
