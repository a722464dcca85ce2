#include <sys/socket.h>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

/// Passes `socket` the way systemd does.
TEST_CASE("a socket that was passed in takes lines while the daemon restarts") {
  const TempDirectory run;
  for (const std::string scheme : {"tcp://", "udp://", "unix://", "unixgram://"}) {
    CAPTURE(scheme);
    const bool local = scheme.starts_with("unix");
    const std::string path = run / std::to_string(scheme.size());
    const Socket socket = Socket::bind(scheme + (local ? path : "127.0.0.1:0"));
    if (scheme == "tcp://" || scheme == "unix://") REQUIRE(::listen(socket.descriptor(), SOMAXCONN) == 0);
    const std::string address = scheme + (local ? path : socket.authority());

    const FakeUpstream upstream;
    send_to(address, "before v=1 1\n");
    Daemon daemon({.url = upstream.url(), .listen = address}, activated_by(socket));
    upstream.wait_for_lines(1);
    daemon.stop();
    send_to(address, "between v=2 2\n");
    daemon.start();
    CHECK(upstream.wait_for_lines(2) == Lines{"before v=1 1", "between v=2 2"});
  }
}

TEST_CASE("the service manager hears of readiness, life, reloads and the stop") {
  const TempDirectory run;
  const Socket manager = Socket::bind("unixgram://" + run / "notify");
  const auto hear = [&](const std::string& state) {
    wait_until(state, [&] { return manager.receive().contains(state); });
  };
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()},
                {.environment = {{"NOTIFY_SOCKET", run / "notify"}, {"WATCHDOG_USEC", "1000000"}}});
  hear("READY=1");
  hear("WATCHDOG=1");
  CHECK(daemon.reload(Relay{.url = upstream.url()}.yaml()));
  hear("RELOADING=1");
  hear("READY=1");
  daemon.stop();
  hear("STOPPING=1");
}

TEST_CASE("log lines carry priorities when they go to the journal") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()},
                      {.wrapper = after_shell("export JOURNAL_STREAM=$(stat -Lc %d:%i /proc/$$/fd/2)")});
  CHECK(daemon.log().starts_with("<6>"));
  daemon.send("bad line\n");
  daemon.wait_for_log("\n<4>");
}

TEST_CASE("a token can come from the service's credentials") {
  const TempDirectory credentials;
  write_file(credentials / "token", "t0ken\n");
  const FakeUpstream upstream;
  const Daemon daemon(
      {.url = upstream.url(), .connection = "api: v3, token_file: '${CREDENTIALS_DIRECTORY}/token'"},
      {.environment = {{"CREDENTIALS_DIRECTORY", credentials.path()}}});
  enqueue(daemon, numbered_lines(1));
  CHECK(upstream.wait_for_requests(1)[0].header("authorization") == "Bearer t0ken");
}

}  // namespace
}  // namespace spillway::test
