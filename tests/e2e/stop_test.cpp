#include <sys/socket.h>

#include <csignal>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

/// Waits until the listener is gone, which shows that the stop has begun.
void wait_until_refused(const std::string& address) {
  wait_until("the listener to close", [&] {
    try {
      Socket::connect(address);
      return false;
    } catch (const std::system_error&) {
      return true;
    }
  });
}

TEST_CASE("a stop delivers what senders had sent, but not half a line") {
  for (const int signal : {SIGTERM, SIGINT}) {
    const FakeUpstream upstream;
    Daemon daemon({.url = upstream.url(), .database = no_timer});
    const Socket sender = daemon.connect();
    daemon.wait_for_listener("connections", 1);
    sender.send(join_lines(numbered_lines(1000)) + "cut v=12");
    daemon.process().signal(signal);
    daemon.wait_for_exit(0);
    CHECK(upstream.lines() == numbered_lines(1000));
  }
}

TEST_CASE("a stop reads what the daemon had not yet accepted or read") {
  for (const std::string listen :
       {"tcp://127.0.0.1:0", "udp://127.0.0.1:0", "unix://${DIR}/in.sock", "unixgram://${DIR}/in.sock"}) {
    CAPTURE(listen);
    const FakeUpstream upstream;
    Daemon daemon({.url = upstream.url(), .listen = listen});
    const std::string address = daemon.address();
    daemon.process().signal(SIGSTOP);
    for (int n = 0; n < 5; ++n) send_to(address, "m v=1 1\n");
    daemon.process().signal(SIGTERM);
    daemon.process().signal(SIGCONT);
    daemon.wait_for_exit(0);
    CHECK(upstream.lines().size() == 5);
  }
}

TEST_CASE("a hung request does not hold up a stop, and the next start delivers everything") {
  FakeUpstream upstream;
  upstream.answer_with(Answer::hang());
  Daemon daemon({.url = upstream.url(), .database = "shutdown_ms: 300, write_opts: {timeout_ms: 600000}"});
  enqueue(daemon, numbered_lines(5000));
  upstream.wait_for_requests(1);
  daemon.stop(0);
  std::string log = daemon.log();
  std::erase(log, ',');
  CHECK(log == Containing{"5000 lines"});

  upstream.heal();
  daemon.start();
  CHECK(upstream.wait_for_lines(5000) == numbered_lines(5000));
}

TEST_CASE("a TLS handshake that hangs does not hold up a stop") {
  const Socket mute_server = Socket::bind("tcp://127.0.0.1:0");
  REQUIRE(::listen(mute_server.descriptor(), 1) == 0);
  Daemon daemon({.url = "https://" + mute_server.authority(),
                 .database = "shutdown_ms: 300, write_opts: {timeout_ms: 600000}"});
  enqueue(daemon, numbered_lines(1));
  daemon.wait_for_state("sending");
  daemon.stop(0);
}

TEST_CASE("a sender that never pauses does not hold up a stop") {
  const FakeUpstream upstream({.record = false});
  Daemon daemon({.url = upstream.url(), .database = "shutdown_ms: 2000"});
  const Socket sender = daemon.connect();
  const std::string text = join_lines(numbered_lines(10'000));
  enqueue(daemon, numbered_lines(1));
  sender.send(text);
  daemon.process().signal(SIGTERM);
  const auto keep_sending = [&] {
    sender.send(text);
    return false;
  };
  CHECK_THROWS_AS(wait_until("the daemon to hang up", keep_sending), std::system_error);
  daemon.wait_for_exit(0);
}

TEST_CASE("a stop tries what remains once, without waiting out the retry delay") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 503});
  Daemon daemon({.url = upstream.url(),
                 .database = "base_retry_delay_ms: 600000, max_retry_delay_ms: 600000, shutdown_ms: 600000"});
  enqueue(daemon, numbered_lines(3));
  daemon.wait_for_state("retrying");
  daemon.stop(0);
  CHECK(upstream.requests().size() == 2);
}

TEST_CASE("lines that die with the process are reported as lost, with exit code 1") {
  for (const std::string spool : {"spool: false", "spool: {ephemeral: true}"}) {
    CAPTURE(spool);
    const FakeUpstream upstream({.up = false});
    Daemon daemon({.url = upstream.url(), .database = spool + ", shutdown_ms: 200"});
    enqueue(daemon, numbered_lines(3));
    daemon.stop(1);
    CHECK(daemon.log() == Containing{"lost"});
  }
}

TEST_CASE("an ephemeral spool keeps retrying during a stop") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 503});
  Daemon daemon(
      {.url = upstream.url(), .database = no_timer + ", spool: {ephemeral: true}, shutdown_ms: 600000"});
  enqueue(daemon, numbered_lines(3));
  daemon.process().signal(SIGTERM);
  upstream.wait_for_requests(4);
  upstream.heal();
  daemon.wait_for_exit(0);
  CHECK(upstream.lines() == numbered_lines(3));
}

TEST_CASE("a second signal ends a stop at once, and the spool keeps the lines") {
  FakeUpstream upstream;
  upstream.answer_with(Answer::hang());
  Daemon daemon({.url = upstream.url(), .database = "shutdown_ms: 600000, write_opts: {timeout_ms: 600000}"});
  enqueue(daemon, numbered_lines(3));
  const std::string address = daemon.address();
  daemon.process().signal(SIGTERM);
  wait_until_refused(address);
  daemon.stop(1);

  upstream.heal();
  daemon.start();
  CHECK(upstream.wait_for_lines(3) == numbered_lines(3));
}

TEST_CASE("during the linger a new sender is still served") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url(), .top_level = "shutdown_linger_ms: 3000"});
  const std::string address = daemon.address();
  daemon.process().signal(SIGTERM);
  std::this_thread::sleep_for(1s);  // The delay is the input: the line must come well after the signal.
  send_to(address, "late v=1 1\n");
  daemon.wait_for_exit(0);
  CHECK(upstream.lines() == Lines{"late v=1 1"});
}

TEST_CASE("a stop keeps what waiting senders had sent, however full the spool") {
  FakeUpstream upstream({.up = false});
  // Under a sanitizer, reading 8 MB may take longer than a stop is given by default.
  Daemon daemon({.url = upstream.url(),
                 .listen = "unix://${DIR}/in.sock",
                 .database = "spool: {max_bytes: 1MiB}, shutdown_ms: 30000"});
  const std::string text = join_lines(wide_lines(100));
  for (int sender = 0; sender < 80; ++sender) daemon.send(text);
  wait_until_full(daemon);
  daemon.stop(0);
  daemon.start();
  CHECK(daemon.database("lines_recovered") == 8000);
}

TEST_CASE("an admin client that dawdles does not hold up a stop") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  const Socket caller = Socket::connect(daemon.admin_address());
  caller.send("GET /stats HTTP/1.1\r\nX-Slow: ");
  daemon.stats();  // Calls are taken in order, so the first has a thread by now.
  daemon.process().signal(SIGTERM);
  const auto keep_sending = [&] {
    caller.send("a");
    return false;
  };
  CHECK_THROWS_AS(wait_until("the daemon to hang up", keep_sending), std::system_error);
  daemon.wait_for_exit(0);
}

}  // namespace
}  // namespace spillway::test
