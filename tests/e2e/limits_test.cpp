#include "e2e/common.hpp"

namespace spillway::test {
namespace {

std::vector<Socket> connect_many(const Daemon& daemon, std::size_t count) {
  const std::string address = daemon.address();
  std::vector<Socket> clients;
  while (clients.size() < count) clients.push_back(Socket::connect(address));
  return clients;
}

TEST_CASE("a client beyond max_connections is refused, and gets in once a place is free") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .listener = "max_connections: 2"});
  auto clients = connect_many(daemon, 2);
  daemon.wait_for_listener("connections", 2);

  CHECK(daemon.connect().receive().empty());
  daemon.wait_for_listener("connections_refused", 1);

  clients.pop_back();
  daemon.wait_for_listener("connections", 1);
  enqueue(daemon, numbered_lines(1));
}

TEST_CASE("running out of descriptors stops neither the admin endpoint nor the spool") {
  FakeUpstream upstream;
  upstream.answer_with(Answer::hang());
  const Daemon daemon({.url = upstream.url()}, {.wrapper = after_shell("ulimit -n 64")});
  const Socket regular = daemon.connect();
  regular.send("before v=1 1\n");
  upstream.wait_for_requests(1);

  auto crowd = connect_many(daemon, 200);
  wait_until("a refusal", [&] { return daemon.listener("connections_refused") > 0; });
  regular.send(join_lines(Lines(100, line_of_size(60'000))));  // Enough to need a new spool file.
  daemon.wait_for_database("lines_pending", 101);

  crowd.clear();
  daemon.wait_for_listener("connections", 1);
  enqueue(daemon, {"after v=1 1"});
  upstream.stop();
  upstream.heal();
  upstream.start();
  CHECK(upstream.wait_for_lines(102).back() == "after v=1 1");
}

TEST_CASE("unfinished lines share one memory budget, and a short one is spared" *
          doctest::test_suite("heavy")) {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  const Socket modest = daemon.connect();
  modest.send("short v=");
  const std::string half_line(900'000, 'x');
  const auto hoarders = connect_many(daemon, 300);
  for (const Socket& hoarder : hoarders) hoarder.send(half_line);
  daemon.wait_for_listener("bytes_received", 8 + 300 * std::ssize(half_line));

  CHECK(daemon.process().peak_memory() < 80 * mebibyte);
  modest.send("1 1\n");
  CHECK(upstream.wait_for_lines(1) == Lines{"short v=1 1"});
  for (const Socket& hoarder : hoarders) hoarder.send("\n");
  daemon.wait_for_listener("lines_received", 301);
  CHECK(daemon.listener("lines_skipped/too_long") > 200);
}

TEST_CASE("a huge answer from the server is not held in memory" * doctest::test_suite("heavy")) {
  const std::string huge(100 * mebibyte, 'x');
  FakeUpstream upstream;
  SUBCASE("as a body") {
    upstream.answer_with({.status = 503, .body = huge});
  }
  SUBCASE("as headers") {
    Answer answer{.status = 503};
    for (int n = 0; n < 12'000; ++n) answer.headers[fmt::format("X-{}", n)] = huge.substr(0, 8000);
    upstream.answer_with(answer);
  }
  SUBCASE("as a body that inflates") {
    upstream.answer_with({.status = 503, .body = gzip(huge), .headers = {{"Content-Encoding", "gzip"}}});
  }
  Daemon daemon({.url = upstream.url()});
  enqueue(daemon, numbered_lines(1));
  upstream.wait_for_requests(2);
  upstream.heal();
  daemon.wait_for_database("lines_delivered", 1);

  CHECK(daemon.process().peak_memory() < 50 * mebibyte);
  CHECK(daemon.log().size() + daemon.stats().dump().size() < 20'000);
}

TEST_CASE("a configuration of absurd size is refused") {
  const FakeUpstream upstream;
  const Relay padded{.url = upstream.url(), .top_level = "#" + std::string(20 * mebibyte, 'x')};
  const Finished check = Daemon(Daemon::NotStarted{}, padded.yaml()).command({"check"});
  CHECK(check.exit_code == 2);
  CHECK(check.errors == Containing{"large"});
}

}  // namespace
}  // namespace spillway::test
