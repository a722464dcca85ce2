// Requests as people write them by hand. differential_test.cpp compares many more with InfluxDB.

#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

TEST_CASE("a head whose lines end in LF alone is read") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  HttpConnection client(daemon.address());
  client.send("POST /write?db=metrics HTTP/1.1\nContent-Length: 7\n\nm v=1 1");
  CHECK(client.response().status == 204);
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
}

TEST_CASE("a percent sign that starts no escape stands for itself") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "token: 100%"}));
  write(daemon, write_target + "&u=me&p=100%", "m v=1 1");
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
}

TEST_CASE("a write without a length is refused, not taken for an empty one") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  for (const std::string rest : {"HTTP/1.0\r\n", "HTTP/1.1\r\n", "HTTP/1.1\r\nContent-Length:\r\n"}) {
    HttpConnection client(daemon.address());
    client.send("POST /write?db=metrics " + rest + "\r\nroom t=21\n");
    CHECK(client.response().status == 411);
    CHECK(client.response().status == 0);
  }
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("nothing is read after a request whose end is ambiguous") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const std::string in_chunks = "Transfer-Encoding: chunked\r\n";
  for (const auto& [request, status] : std::vector<std::pair<std::string, int>>{
           {request_head(write_target, in_chunks + "Content-Length: 3\r\n") + "7\r\nm v=1 1\r\n0\r\n\r\n",
            204},
           {request_head(write_target, in_chunks) + "7\nm v=1 1\n0\n\n", 204},
           {request_head(write_target, "Content-Length: 0\r\nContent-Length: 3\r\n"), 400},
           {request_head(write_target, "Content-Length : 0\r\n"), 400}}) {
    CAPTURE(request);
    HttpConnection client(daemon.address());
    client.send(request + request_text(write_target, "next v=1 1"));
    CHECK(client.response().status == status);
    CHECK(client.response().status == 0);
  }
  CHECK(daemon.listener("lines_received") == 2);
}

TEST_CASE("refused requests are counted by cause, and logged once with their sender") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "token: secret, max_body_bytes: 100"}));
  const std::string allowed = write_target + "&p=secret";
  post(daemon, write_target + "&p=guess", "m v=1 1");
  post(daemon, write_target, "m v=1 1");
  post(daemon, "/nowhere", "m v=1 1");
  post(daemon, allowed, line_of_size(101));
  post(daemon, allowed + "&precision=%0Aforged", "m v=1 1");
  post(daemon, allowed, "broken v=");
  post(daemon, allowed, "partly v=1 1\nbroken v=");

  CHECK(daemon.listener("http_requests_refused") == 6);
  CHECK(daemon.listener("http_refusals/unauthorized") == 2);
  for (const std::string cause : {"not_found", "too_large", "bad_request", "bad_lines"}) {
    CHECK(daemon.listener("http_refusals/" + cause) == 1);
  }
  CHECK(daemon.admin("GET", "/metrics").body == Containing{R"(cause="unauthorized"} 2)"});
  daemon.wait_for_log(") (400): unable to parse 'broken v='");
  const std::string log = daemon.log();
  CHECK(log == Containing{"refused a request from 127.0.0.1 (cpp-httplib/"});
  CHECK(log == Containing{") (401): authorization failed"});
  CHECK(log.find("(401)") == log.rfind("(401)"));
  for (const char* text : {"guess", "secret", "\nforged"}) CHECK(log != Containing{text});
}

}  // namespace
}  // namespace spillway::test
