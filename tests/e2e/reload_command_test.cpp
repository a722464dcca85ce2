#include <future>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

TEST_CASE("the reload command returns once the new file is in effect") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  daemon.configure(Relay{.url = upstream.url(), .top_level = "tags: {site: oslo}"}.yaml());
  const Finished reload = daemon.command({"reload"});
  CHECK(reload.exit_code == 0);
  CHECK(reload.output == "reloaded\n");
  CHECK(daemon.stats()["reload/succeeded"].number() == 1);
  daemon.send("m v=1 1\n");
  CHECK(upstream.wait_for_lines(1) == Lines{"m,site=oslo v=1 1"});
}

TEST_CASE("the reload command exits with 1 and gives the cause if the file is refused") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  const auto check_refused = [&](const Command& command, const Lines& causes) {
    const Finished reload = daemon.command(command);
    CHECK(reload.exit_code == 1);
    CHECK(reload.errors == Containing{"reload refused, nothing has changed"});
    for (const std::string& cause : causes) CHECK(reload.errors == Containing{cause});
  };
  daemon.configure(Relay{.url = upstream.url(), .database = "batch_sise: 1, jitter_ms: soon"}.yaml());
  check_refused({"reload"}, {"spillway.yaml:7", "batch_sise", "jitter_ms"});

  // Only the daemon can know this.
  daemon.configure(Relay{.url = upstream.url(), .listen = "tcp://" + upstream.authority()}.yaml());
  check_refused({"reload"}, {upstream.authority()});

  daemon.configure("listeners: [\n");
  check_refused({"reload"}, {"not valid YAML"});
  check_refused({"reload", "--admin", daemon.admin_address()}, {"not valid YAML"});
  CHECK(daemon.stats()["reload/failed"].number() == 3);
  CHECK(daemon.stats()["reload/succeeded"].number() == 0);
}

TEST_CASE("a reload that moves the admin endpoint is asked for, and answered, at the old address") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  daemon.configure(
      Relay{.url = upstream.url(), .top_level = "admin: {listen: 'unix://${DIR}/admin.sock'}"}.yaml());
  const Finished lost = daemon.command({"reload"});
  CHECK(lost.exit_code == 1);
  CHECK(lost.errors == Containing{"--admin"});
  CHECK(daemon.command({"reload", "--admin", "nowhere"}).exit_code == 2);

  CHECK(daemon.command({"reload", "--admin", daemon.admin_address()}).exit_code == 0);
  CHECK(daemon.command({"reload"}).exit_code == 0);
}

TEST_CASE("reload commands that come at once all hear the outcome") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  std::vector<std::future<Finished>> reloads(6);
  for (auto& reload : reloads) {
    reload = std::async(std::launch::async, [&] { return daemon.command({"reload"}); });
  }
  for (auto& reload : reloads) CHECK(reload.get().output == "reloaded\n");
}

TEST_CASE("only a trusted caller may reload") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  CHECK(daemon.admin("POST", "/reload", {{"Origin", "http://example.com"}}).status == 403);
  CHECK(daemon.admin("GET", "/reload").status == 405);
  CHECK(daemon.stats()["reload/succeeded"].number() == 0);
}

}  // namespace
}  // namespace spillway::test
