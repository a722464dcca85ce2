#include "e2e/common.hpp"

namespace spillway::test {
namespace {

/// The request that the daemon makes of `lines`, with `relay.url` as the path prefix.
Request request_for(Relay relay, const Lines& lines = numbered_lines(1)) {
  const FakeUpstream upstream;
  relay.url = upstream.url() + relay.url;
  relay.listen = "udp://127.0.0.1:0";  // A datagram stays in one request.
  const Daemon daemon(relay);
  daemon.send(join_lines(lines));
  return upstream.wait_for_requests(1)[0];
}

void check_target(const Request& request, const std::string& path, Lines parameters) {
  std::string words = request.target;
  std::ranges::replace_if(words, [](char c) { return c == '?' || c == '&'; }, '\n');
  Lines found = split_lines(words);
  parameters.push_back(path);
  std::ranges::sort(found);
  std::ranges::sort(parameters);
  CHECK(request.method == "POST");
  CHECK(found == parameters);
}

TEST_CASE("v1 writes with a password, a retention policy and a consistency") {
  const Request request = request_for({.connection = "username: ada, password: lovelace",
                                       .database = "write_opts: {retention_policy: week, consistency: all}"});
  check_target(request, "/write", {"db=metrics", "rp=week", "consistency=all", "precision=ns"});
  CHECK(request.header("authorization") == "Basic YWRhOmxvdmVsYWNl");
  CHECK(request.body == "m v=1i 1\n");
}

TEST_CASE("v2 writes to a bucket of an organisation, with a token") {
  const Request request =
      request_for({.connection = "api: v2, org: acme, token: t0ken", .database = "database: bucket1"});
  check_target(request, "/api/v2/write", {"org=acme", "bucket=bucket1", "precision=ns"});
  CHECK(request.header("authorization") == "Token t0ken");
}

TEST_CASE("v3 writes with a bearer token and the server's own options") {
  const Request request = request_for({.connection = "api: v3, token: t0ken",
                                       .database = "write_opts: {accept_partial: false, no_sync: true}"});
  check_target(request, "/api/v3/write_lp",
               {"db=metrics", "precision=nanosecond", "accept_partial=false", "no_sync=true"});
  CHECK(request.header("authorization") == "Bearer t0ken");
}

TEST_CASE("VictoriaMetrics gets no raw newline inside a string") {
  const Request request = request_for({.connection = "api: victoriametrics"}, {"ev msg=\"up\ndown\" 1"});
  check_target(request, "/write", {"db=metrics", "precision=ns"});
  CHECK(request.body == "ev msg=\"up\\ndown\" 1\n");
  CHECK(request.header("authorization").empty());
}

TEST_CASE("the URL's path is a prefix, and the name in write_opts wins and is encoded") {
  const Request request =
      request_for({.url = "/influx/", .database = "database: loser, write_opts: {database: 'a&b c+d'}"});
  check_target(request, "/influx/write", {"db=a%26b%20c%2Bd", "precision=ns"});
}

TEST_CASE("gzip is used when asked for, and by itself not on loopback") {
  const Lines lines = numbered_lines(500);
  const Request asked = request_for({.database = "write_opts: {gzip: true}"}, lines);
  CHECK(asked.header("content-encoding") == "gzip");
  CHECK(split_lines(asked.body) == lines);
  CHECK(request_for({}, lines).header("content-encoding").empty());
}

}  // namespace
}  // namespace spillway::test
