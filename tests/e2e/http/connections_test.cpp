#include <sys/resource.h>

#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

std::vector<HttpConnection> connect_many(const Daemon& daemon, std::size_t count) {
  const std::string address = daemon.address();
  std::vector<HttpConnection> clients;
  clients.reserve(count);
  while (clients.size() < count) clients.emplace_back(address);
  return clients;
}

/// Children inherit it.
void raise_descriptor_limit() {
  rlimit limit{};
  REQUIRE(::getrlimit(RLIMIT_NOFILE, &limit) == 0);
  limit.rlim_cur = limit.rlim_max;
  REQUIRE(::setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

TEST_CASE("2,000 keep-alive clients write at once without an error, while /stats answers") {
  constexpr std::size_t client_count = 2000;
  constexpr std::size_t rounds = 3;
  raise_descriptor_limit();
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  std::vector<HttpConnection> clients = connect_many(daemon, client_count);

  Lines sent = numbered_lines(client_count * rounds);
  auto line = sent.begin();
  for (std::size_t round = 0; round < rounds; ++round) {
    for (const HttpConnection& client : clients) client.send(request_text(write_target, *line++));
    CHECK(daemon.listener("http_requests_refused") == 0);
    for (HttpConnection& client : clients) REQUIRE(client.response().status == 204);
  }
  CHECK(daemon.listener("connections") == client_count);

  Lines arrived = upstream.wait_for_lines(sent.size());
  std::ranges::sort(arrived);
  std::ranges::sort(sent);
  CHECK(arrived == sent);
}

TEST_CASE("pipelined requests are answered in order, and a partial write does not end the connection") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  HttpConnection client(daemon.address());
  client.send(request_text(sync_target, "a v=1 1") + request_text(write_target, "b v=2 2\nbroken") +
              request_text(write_target, "c v=3 3"));
  for (const int status : {204, 400, 204}) CHECK(client.response().status == status);
  CHECK(upstream.wait_for_lines(3) == Lines{"a v=1 1", "b v=2 2", "c v=3 3"});
}

TEST_CASE("the body of a refused request is never read as a request") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  HttpConnection client(daemon.address());
  client.send(request_text("/write?db=unknown", request_text(write_target, "m v=1 1")));
  CHECK(client.response().status == 404);
  client.close();
  daemon.wait_for_listener("connections", 0);
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("an HTTP/1.0 client gets its answer and then the end of the connection") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const Socket client = daemon.connect();
  client.send("POST /write?db=metrics HTTP/1.0\r\nContent-Length: 7\r\n\r\nm v=1 1");
  CHECK(client.receive_until_closed() == Containing{" 204 "});
}

TEST_CASE("clients that stall inside a request hold up nobody and are closed, while an idle one stays") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  HttpConnection idle(daemon.address());
  const std::string request = request_text(write_target, "m v=1 1\nm v=2 2");
  // One stops after each byte.
  const std::vector<HttpConnection> stalled = connect_many(daemon, request.size() - 1);
  for (std::size_t i = 0; i < stalled.size(); ++i) stalled[i].send(request.substr(0, i + 1));
  check_nothing_kept(daemon, upstream);

  wait_until("the stalled clients to be closed",
             [&] { return std::ranges::all_of(stalled, &Socket::closed_by_peer); });
  CHECK(daemon.listener("lines_received") == 1);
  idle.send(request);
  CHECK(idle.response().status == 204);
}

TEST_CASE("at max_connections an idle client makes room for a new one") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .listener = "max_connections: 4"}));
  std::vector<HttpConnection> idle = connect_many(daemon, 4);
  SUBCASE("after a request") {
    for (HttpConnection& client : idle) {
      client.send(request_text(write_target, ""));
      REQUIRE(client.response().status == 204);
    }
  }
  SUBCASE("before any") {
    daemon.wait_for_listener("connections", 4);
  }
  write(daemon, write_target, "m v=1 1");
  CHECK(daemon.listener("connections_refused") == 0);
}

TEST_CASE("bodies that are announced but not sent take no room from others") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  const std::vector<HttpConnection> slow = connect_many(daemon, 8);
  for (const HttpConnection& client : slow) {
    client.send(request_head(write_target, "Content-Length: 20000000\r\n") + "m");
  }
  daemon.wait_for_listener("connections", 8);
  write(daemon, write_target, join_lines(Lines(4, line_of_size(mebibyte / 2))));
}

TEST_CASE("unfinished bodies share one memory budget, past which the answer is 503" *
          doctest::test_suite("heavy")) {
  const FakeUpstream upstream;
  Daemon daemon(over_http({.url = upstream.url()}));
  const std::string request = request_text(write_target, join_lines(Lines(80, line_of_size(100'000))));
  std::vector<HttpConnection> clients = connect_many(daemon, 20);
  for (const HttpConnection& client : clients) {
    client.send(std::string_view(request).substr(0, request.size() - 1));
  }

  std::map<int, std::size_t> statuses;
  for (HttpConnection& client : clients) {
    if (!client.closed_by_peer()) client.send("\n");
    ++statuses[client.response().status];
  }
  CHECK(statuses[204] > 0);
  CHECK(statuses[503] > 0);
  CHECK(statuses[204] + statuses[503] == clients.size());
  CHECK(daemon.database("lines_received") == 80 * statuses[204]);
  CHECK(daemon.process().peak_memory() < 96 * mebibyte);
}

TEST_CASE("a keep-alive client carries on across a reload, and does not hold up a stop") {
  const FakeUpstream upstream;
  Daemon daemon(over_http({.url = upstream.url()}));
  HttpConnection client(daemon.address());
  client.send(request_text(write_target, "m v=1 1"));
  REQUIRE(client.response().status == 204);

  REQUIRE(daemon.reload(over_http({.url = upstream.url(), .top_level = "tags: {env: prod}"}).yaml()));
  client.send(request_text(write_target, "m v=2 2"));
  CHECK(client.response().status == 204);
  daemon.stop();
  CHECK(upstream.lines() == Lines{"m v=1 1", "m,env=prod v=2 2"});
}

}  // namespace
}  // namespace spillway::test
