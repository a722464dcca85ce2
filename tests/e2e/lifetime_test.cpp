#include "e2e/common.hpp"

namespace spillway::test {
namespace {

TEST_CASE("the listeners' lifetime totals outlast a stop, a crash and a change of listeners") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  const auto invalid = [&] { return daemon.stats()["lifetime/lines_skipped/invalid"].number(); };
  daemon.send("bad\nbad\nworse\n");
  daemon.wait_for_listener("lines_skipped/invalid", 3);
  daemon.stop();

  daemon.start();
  CHECK(invalid() == 3);
  REQUIRE(daemon.reload(Relay{.url = upstream.url(), .listen = "unix://${DIR}/in.sock"}.yaml()));
  daemon.send("bad\n");
  wait_until("the totals to be stored",
             [&] { return contains(read_file(daemon.path("state/totals.json")), R"("invalid":4)"); });
  daemon.kill();

  daemon.start();
  CHECK(invalid() == 4);
  CHECK(daemon.listener("lines_skipped/invalid") == 0);
}

}  // namespace
}  // namespace spillway::test
