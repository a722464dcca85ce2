#include <doctest/doctest.h>

#include <cstdlib>

#include "upstream/dialect.hpp"
#include "upstream/proxy.hpp"
#include "upstream/write_api.hpp"

namespace spillway::test {
namespace {

TEST_CASE("a name stays a name in each API's query") {
  DatabaseConfig database{
      .upstream_name = "a&b=c /é", .connection = {.org = "my org"}, .write = {.retention_policy = "r+p"}};
  CHECK(write_call(database).target == "/write?db=a%26b%3Dc%20%2F%C3%A9&rp=r%2Bp&precision=ns");
  database.connection.api = Api::v2;
  CHECK(write_call(database).target ==
        "/api/v2/write?bucket=a%26b%3Dc%20%2F%C3%A9&org=my%20org&precision=ns");
}

TEST_CASE("a secret that a server repeats is hidden in every form") {
  const WriteCall call =
      write_call({.connection = {.username = "me", .password = Secret::literal("hunter2")}});
  std::string message = "hunter2 is wrong in Basic bWU6aHVudGVyMg==";
  redact(message, call);
  CHECK(message == "(hidden) is wrong in Basic (hidden)");
}

TEST_CASE("a token in a configured header is hidden with or without its scheme") {
  std::string message = "no such token: 0123456789";
  redact(message, write_call({.connection = {.headers = {{"Authorization", "Bearer 0123456789"}}}}));
  CHECK(message == "no such token: (hidden)");
}

TEST_CASE("VictoriaMetrics gets no raw newline inside a string") {
  ByteBuffer scratch;
  CHECK(adapt("a s=\"x\n\ny\" 1\nb v=1 2\n", {.connection = {.api = Api::victoriametrics}}, scratch).lines ==
        "a s=\"x\\n\\ny\" 1\nb v=1 2\n");
}

TEST_CASE("unsigned: signed changes only values, and names those that are too large") {
  ByteBuffer scratch;
  const Adapted adapted =
      adapt("m1u,t=2u k3u=4u,s=\"=5u,\",n=9223372036854775807u 1\nm n=9223372036854775808u 2\n",
            {.write = {.unsigned_as_signed = true}}, scratch);
  CHECK(adapted.lines.starts_with("m1u,t=2u k3u=4i,s=\"=5u,\",n=9223372036854775807i 1\n"));
  REQUIRE(adapted.impossible.size() == 1);
  CHECK(adapted.impossible.front().index == 1);
}

TEST_CASE("the environment's proxy is used except for loopback and what no_proxy names") {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs.
  ::setenv("http_proxy", "proxy.test:3128", 1);
  ::setenv("no_proxy", ".inside.test, Other.test:8086,192.0.2.0/24", 1);
  // NOLINTEND(concurrency-mt-unsafe)
  const auto is_proxied = [](const char* url) { return proxy_for(parse_server_url(url), {}).has_value(); };
  for (const char* url :
       {"http://db.test", "http://notinside.test", "http://other.test:1", "http://192.0.3.1"}) {
    CHECK(is_proxied(url));
  }
  for (const char* url : {"http://127.0.0.9", "http://[::1]", "http://LOCALHOST", "http://a.inside.test",
                          "http://other.test:8086", "http://192.0.2.7"}) {
    CHECK_FALSE(is_proxied(url));
  }
}

}  // namespace
}  // namespace spillway::test
