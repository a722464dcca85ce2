#include <csignal>
#include <filesystem>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a Unix socket left by kill -9 is replaced") {
  for (const std::string scheme : {"unix", "unixgram"}) {
    const FakeUpstream upstream;
    Daemon daemon({.url = upstream.url(), .listen = scheme + "://${DIR}/in.sock"});
    daemon.kill();
    REQUIRE(fs::is_socket(daemon.path("in.sock")));
    daemon.start();
    daemon.send("m v=1 1\n");
    CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
  }
}

TEST_CASE("an address that a live daemon holds stops the start, and stays with that daemon") {
  for (const std::string listen :
       {"unix://${DIR}/in.sock", "unixgram://${DIR}/in.sock", "tcp://127.0.0.1:0", "udp://127.0.0.1:0"}) {
    CAPTURE(listen);
    const FakeUpstream upstream;
    const Daemon first({.url = upstream.url(), .listen = listen});
    const Daemon second(Daemon::NotStarted{}, Relay{.url = upstream.url(), .listen = first.address()}.yaml());
    const Finished start = second.command();
    CHECK(start.exit_code == 1);
    CHECK(start.errors == Containing{first.address().substr(first.address().rfind('/'))});
    CHECK(start.errors == Containing{"in use"});
    enqueue(first, numbered_lines(1));
  }
}

TEST_CASE("a file at the socket's path stops the start, and is left alone") {
  const FakeUpstream upstream;
  const Daemon daemon(Daemon::NotStarted{},
                      Relay{.url = upstream.url(), .listen = "unix://${DIR}/notes"}.yaml());
  write_file(daemon.path("notes"), "keep me");
  const Finished start = daemon.command();
  CHECK(start.exit_code == 1);
  CHECK(start.errors == Containing{"not a socket"});
  CHECK(read_file(daemon.path("notes")) == "keep me");
}

TEST_CASE("a Unix socket has its mode at the ready report, whatever the umask") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .listen = "unix://${DIR}/in.sock", .listener = "mode: '0660'"},
                      {.wrapper = after_shell("umask 077")});
  CHECK(static_cast<int>(fs::status(daemon.path("in.sock")).permissions()) == 0660);
}

TEST_CASE("listeners and upstreams may be IPv6") {
  const FakeUpstream upstream({.address = "[::1]:0"});
  for (const std::string listen : {"tcp://[::1]:0", "udp://[::1]:0"}) {
    const Daemon daemon({.url = upstream.url(), .listen = listen});
    daemon.send("m v=1 1\n");
    daemon.wait_for_database("lines_delivered", 1);
  }
  CHECK(upstream.lines() == Lines(2, "m v=1 1"));
}

TEST_CASE("an HTTP client on a tcp:// port is hung up on, and the log names the right listener") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  const Socket client = daemon.connect();
  client.send("POST /write?db=metrics HTTP/1.1\r\nHost: localhost\r\nContent-Length: 8\r\n\r\nm v=1 1\n");
  client.receive_until_closed();
  daemon.wait_for_log("http:// listener");
  CHECK(daemon.database("lines_received") == 0);
}

TEST_CASE("datagrams that the kernel dropped are counted") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url(), .listen = "udp://127.0.0.1:0"});
  const Socket sender = daemon.connect();
  const std::string datagram = line_of_size(60'000);
  constexpr int sent = 1000;

  daemon.process().signal(SIGSTOP);
  for (int n = 0; n < sent; ++n) sender.send(datagram);
  daemon.process().signal(SIGCONT);

  wait_until("every datagram to be accounted for", [&] {
    return daemon.listener("lines_received") + daemon.listener("datagrams_dropped_by_kernel") == sent;
  });
  CHECK(daemon.listener("datagrams_dropped_by_kernel") > 0);
}

}  // namespace
}  // namespace spillway::test
