#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

const std::string mixed_body = "a v=1 1\nbroken v= 2\nc v=3 3\nworse\n";

TEST_CASE("bad lines get a partial write that names them, and the rest is delivered") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  std::string target;
  SUBCASE("v1") {
    target = write_target;
  }
  SUBCASE("v2") {
    target = "/api/v2/write?bucket=metrics";
  }
  SUBCASE("v3") {
    target = "/api/v3/write_lp?db=metrics&precision=nanosecond";
  }
  const Response response = post(daemon, target, mixed_body);
  CHECK(response.status == 400);
  for (const char* part : {"broken v= 2", "worse"}) CHECK(response.body == Containing{part});
  // Clients of v1 and v3 read the first, and those of v2 the second.
  for (const char* key : {"error", "message"}) {
    CHECK(Json(response.body)[key].text() == Containing{"partial write"});
  }

  CHECK(upstream.wait_for_lines(2) == Lines{"a v=1 1", "c v=3 3"});
  CHECK(daemon.listener("lines_skipped/invalid") == 2);
}

TEST_CASE("a request of which nothing is kept is no partial write, and counts as a request only") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  Response response;
  SUBCASE("accept_partial=false") {
    response = post(daemon, "/api/v3/write_lp?db=metrics&accept_partial=false",
                    join_lines(numbered_lines(20'000)) + mixed_body);
  }
  SUBCASE("no good line") {
    response = post(daemon, write_target, "broken v= 2");
  }
  CHECK(response.status == 400);
  CHECK(response.body == Containing{"broken v= 2"});
  CHECK(response.body != Containing{"partial write"});
  CHECK(daemon.listener("http_requests") == 1);
  CHECK(daemon.listener("http_requests_refused") == 1);
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("an overlong line or an open quote costs only itself") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "max_line_bytes: 100"}));
  const std::string body = join_lines({"a v=1 1", line_of_size(101), "open s=\"x 2", "c v=3 3"});
  CHECK(post(daemon, write_target, body).status == 400);
  CHECK(upstream.wait_for_lines(2) == Lines{"a v=1 1", "c v=3 3"});
  CHECK(daemon.listener("lines_skipped/too_long") == 1);
  CHECK(daemon.listener("lines_skipped/invalid") == 1);
}

TEST_CASE("the answer to a flood of bad lines is short, and is JSON whatever they hold") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const Response response =
      post(daemon, write_target, "a v=1 1\n" + join_lines(Lines(20'000, "\xFF\x01\"\r<")));
  CHECK(response.status == 400);
  CHECK(response.body.size() < 64 * 1024);
  CHECK(Json(response.body).has("error"));
  CHECK(daemon.listener("lines_skipped/invalid") == 20'000);
}

TEST_CASE("the listener's token is taken in each form that clients send") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "token: 'op/en+=='"}));
  // The last is "anyone:op/en+==" in Base64.
  for (const char* value : {"Token op/en+==", "Bearer op/en+==", "bearer op/en+==", "Token anyone:op/en+==",
                            "Basic YW55b25lOm9wL2VuKz09"}) {
    CAPTURE(std::string(value));
    write(daemon, write_target, "m v=1 1", {{"Authorization", value}});
  }
  write(daemon, write_target + "&u=anyone&p=op%2Fen%2B%3D%3D", "m v=1 1");

  upstream.wait_for_lines(6);
  for (const Request& request : upstream.requests()) {
    CHECK(request.header("authorization").empty());
    CHECK(parameter(request, "p").empty());
  }
}

TEST_CASE("a wrong or missing token gets 401, before anything else is revealed") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "token: sesame"}));
  // The first in Base64 is "sesame:", with the token as the user.
  for (const char* value :
       {"Basic c2VzYW1lOg==", "Basic ???", "Token sesam", "Token sesame2", "Token", "Bearer SESAME"}) {
    CAPTURE(std::string(value));
    CHECK(post(daemon, write_target, "m v=1 1", {{"Authorization", value}}).status == 401);
  }
  for (const char* target : {"/write?db=metrics", "/write?db=metrics&p=sesam", "/write?db=unknown",
                             "/api/v2/write?bucket=metrics", "/api/v3/write_lp?db=metrics"}) {
    CAPTURE(std::string(target));
    CHECK(post(daemon, target, "m v=1 1").status == 401);
  }
  check_nothing_kept(daemon, upstream, {{"Authorization", "Token sesame"}});
  CHECK(daemon.log() + daemon.stats().dump() != Containing{"sesam"});
}

TEST_CASE("a listener follows its token file") {
  const FakeUpstream upstream;
  const TempDirectory secrets;
  write_file(secrets / "token", "first\n");
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "token_file: " + secrets / "token"}));
  const auto status_with = [&](const std::string& token) {
    return post(daemon, write_target, "m v=1 1", {{"Authorization", "Token " + token}}).status;
  };
  CHECK(status_with("first") == 204);
  write_file(secrets / "token", "second\n");
  wait_until("the new token to work", [&] { return status_with("second") == 204; });
  CHECK(status_with("first") == 401);
}

TEST_CASE("a request that a web page made is refused") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  for (const char* origin : {"https://example.com", "http://localhost", "null"}) {
    const Response response = post(daemon, write_target, "m v=1 1", {{"Origin", origin}});
    CHECK(response.status == 403);
    CHECK_FALSE(response.headers.contains("access-control-allow-origin"));
  }
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("a full queue answers 503 with Retry-After, keeps nothing of that request, and recovers") {
  FakeUpstream upstream({.up = false});
  std::string queue;
  SUBCASE("on disk") {
    queue = "spool: {max_bytes: 64KiB}";
  }
  SUBCASE("in memory") {
    queue = "spool: false, batch_size: 100";
  }
  const Daemon daemon(over_http({.url = upstream.url(), .database = queue}));
  std::size_t accepted = 0;
  Response response;
  while (accepted < 100'000) {
    response = post(daemon, write_target, join_lines(numbered_lines(300, accepted + 1)));
    if (response.status != 204) break;
    accepted += 300;
  }
  REQUIRE(response.status == 503);
  CHECK(std::stoi(response.headers["retry-after"]) > 0);
  CHECK(daemon.listener("lines_received") == accepted);

  upstream.start();
  drain(daemon);
  write(daemon, write_target, join_lines(numbered_lines(1, accepted + 1)));
  CHECK(upstream.wait_for_lines(accepted + 1) == numbered_lines(accepted + 1));
}

TEST_CASE("what is not HTTP is refused, and the listener goes on") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  for (const std::string& input :
       {std::string("m v=1 1\nm v=2 2\n"), request_head(write_target, "Content-Length: -1\r\n"),
        request_head(write_target, "Transfer-Encoding: chunked\r\n") + "m v=1 1\r\n",
        request_head(write_target, "Padding: " + std::string(100'000, 'x') + "\r\n"),
        request_text("/write?db=%zz", "m v=1 1")}) {
    CAPTURE(input.substr(0, 100));
    HttpConnection client(daemon.address());
    client.send(input);
    CHECK(client.response().status / 100 == 4);
  }
  check_nothing_kept(daemon, upstream);
}

}  // namespace
}  // namespace spillway::test
