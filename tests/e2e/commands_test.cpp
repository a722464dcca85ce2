#include "e2e/common.hpp"
#include "support/certificates.hpp"

namespace spillway::test {
namespace {

TEST_CASE("every command has help, and wrong usage exits with 2") {
  for (const std::string name :
       {"check", "lint", "status", "health", "flush", "replay", "spool", "reload", "send"}) {
    CAPTURE(name);
    CHECK(run_checked({spillway_binary(), "--help"}) == Containing{name});
    CHECK(run_checked({spillway_binary(), name, "--help"}) == Containing{"--config"});
    CHECK(run_spillway({name, "--no-such-option"}).exit_code == 2);
  }
  CHECK(run_spillway({"no-such-command"}).exit_code == 2);
  CHECK(run_spillway({"replay"}).exit_code == 2);
  CHECK(run_checked({spillway_binary(), "--version"}) == Containing{SPILLWAY_VERSION});
}

TEST_CASE("check prints the settings in effect and the most disk they can use, and creates nothing") {
  const FakeUpstream upstream;
  const Relay relay{
      .url = upstream.url(),
      .database = "batch_size: '${SIZE:-1234}', spool: {max_bytes: 100MiB}, dead_letter_bytes: 28MiB"};
  const Daemon daemon(Daemon::NotStarted{}, relay.yaml());
  const Finished check = daemon.command({"check"});
  CHECK(check.exit_code == 0);
  CHECK(check.output == Containing{"batch_size: 1234"});
  CHECK(check.output == Containing{"shutdown_ms: 5000"});
  CHECK(check.output == Containing{"disk"});
  CHECK(upstream.requests().empty());
  CHECK_FALSE(std::filesystem::exists(daemon.path("state")));
}

TEST_CASE("a bad configuration exits with 2 and reports every fault, at a check and at a start") {
  const FakeUpstream upstream;
  const Daemon daemon(Daemon::NotStarted{},
                      Relay{.url = upstream.url(), .database = "batch_sise: 1, jitter_ms: soon"}.yaml());
  for (const Finished& finished : {daemon.command({"check"}), daemon.command()}) {
    CHECK(finished.exit_code == 2);
    for (const char* part : {"spillway.yaml:7", "batch_size", "jitter_ms"}) {
      CHECK(finished.errors == Containing{part});
    }
  }
  CHECK(run_spillway({"check", "--config", daemon.path("absent.yaml")}).exit_code == 2);
}

TEST_CASE("check --connect fails when a server is down") {
  const FakeUpstream upstream({.up = false});
  const Daemon daemon(Daemon::NotStarted{}, Relay{.url = upstream.url()}.yaml());
  CHECK(daemon.command({"check", "--connect"}).exit_code == 1);
}

TEST_CASE("check --connect fails for a server that takes no writes") {
  FakeUpstream upstream;
  upstream.answer_with({.status = 405});
  const Daemon daemon(Daemon::NotStarted{}, Relay{.url = upstream.url()}.yaml());
  CHECK(daemon.command({"check", "--connect"}).exit_code == 1);
}

TEST_CASE("without --config the built-in configuration follows the environment") {
  const TempDirectory home;
  const std::string settings = run_checked(
      {spillway_binary(), "check"},
      {.environment = {{"HOME", home.path()}, {"INFLUX_DATABASE", "from_environment"}},
       .wrapper =
           after_private_mounts("if [ -d /etc/spillway ]; then mount -t tmpfs tmpfs /etc/spillway; fi")});
  CHECK(settings == Containing{"from_environment"});
  CHECK(settings == Containing{"udp://127.0.0.1:8094"});
  CHECK(settings == Containing{home / ".local/state/spillway"});
}

TEST_CASE("every example configuration passes check") {
  const TempDirectory home;
  write_file(home / "tls.crt", read_file(certificates() / "server.pem"));
  write_file(home / "tls.key", read_file(certificates() / "server.key"));
  write_file(home / "ca.crt", read_file(certificates() / "ca.pem"));
  const Environment environment{{"HOME", home.path()}, {"TLS_DIRECTORY", home.path()}};
  int examples = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(SPILLWAY_EXAMPLES)) {
    if (entry.path().extension() != ".yaml") continue;
    const Finished check = run_spillway({"check", "--config", entry.path()}, {.environment = environment});
    CHECK_MESSAGE(check.exit_code == 0, check.errors);
    ++examples;
  }
  CHECK(examples > 0);
}

TEST_CASE("lint names the file, line and column of each bad line") {
  const TempDirectory files;
  write_file(files / "good.lp", "# comment\nm s=\"two\nlines\" 1\n");
  write_file(files / "bad.lp", read_file(files / "good.lp") + "cpu,host=a v=\nm v=1 1\n");
  CHECK(run_checked({spillway_binary(), "lint", files / "good.lp"}) == "");

  const Finished lint = run_spillway({"lint", files / "bad.lp", files / "good.lp"});
  CHECK(lint.exit_code == 1);
  CHECK(split_lines(lint.output).size() == 1);
  CHECK(lint.output == Containing{files / "bad.lp:4:14: "});
  CHECK(run_spillway({"lint", files / "absent.lp"}).exit_code == 1);
}

TEST_CASE("lint reads an export as send does") {
  const std::string file = SPILLWAY_FIXTURES "/influx_inspect-1.6.7-export.gz";
  const Finished dump = run_spillway({"lint", "--dump", file, "-"}, {.input = "next v=1 1500000000\n"});
  CHECK(dump.exit_code == 0);
  CHECK(dump.output == Containing{"old v=1 1500000000\n"});
  CHECK(dump.output.ends_with("next v=1 1500000000000000000\n"));

  const TempDirectory home;
  write_file(home / "seconds.yaml", Relay{.url = "http://127.0.0.1:1", .listener = "precision: s"}.yaml());
  CHECK(run_spillway({"lint", "--config", home / "seconds.yaml", file}).exit_code == 0);

  const Finished lint = run_spillway({"lint"}, {.input = "# DDL\nCREATE DATABASE a\n# DML\nbad\n"});
  CHECK(lint.exit_code == 1);
  CHECK(lint.output.starts_with("<stdin>:4:"));
}

TEST_CASE("lint warns of each repair, and still passes the file") {
  const Finished lint = run_spillway({"lint", "--dump"}, {.input = "m v=1 1\nm,a= v=1,w=NaN 2\n"});
  CHECK(lint.exit_code == 0);
  CHECK(lint.output == "m v=1 1\nm v=1 2\n");
  CHECK(lint.errors == Containing{"<stdin>:2:3: warning: a tag with an empty value"});
  CHECK(lint.errors == Containing{"<stdin>:2:12: warning: a field that is NaN"});
}

TEST_CASE("lint reads standard input by default") {
  CHECK(run_spillway({"lint"}, {.input = "m v=1"}).exit_code == 0);
  CHECK(run_spillway({"lint"}, {.input = gzip("m v=1")}).exit_code == 0);
  CHECK(run_spillway({"lint"}, {.input = "m v=1\nm"}).exit_code == 1);
}

TEST_CASE("health and flush pass on the daemon's answer as their exit code") {
  FakeUpstream upstream({.up = false});
  const Daemon daemon({.url = upstream.url(), .database = no_timer});
  enqueue(daemon, numbered_lines(2));
  CHECK(daemon.command({"health"}).exit_code == 0);
  CHECK(daemon.command({"flush"}).exit_code == 1);
  upstream.start();
  CHECK(daemon.command({"flush", "metrics"}).exit_code == 0);
  CHECK(upstream.lines() == numbered_lines(2));
  CHECK(daemon.command({"flush", "absent"}).exit_code == 1);
  CHECK(daemon.command({"replay", "absent"}).exit_code == 1);
}

TEST_CASE("the commands that need a daemon fail without one, and say where they looked") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  daemon.stop();
  for (const Command& command :
       {Command{"health"}, {"status"}, {"flush"}, {"replay", "metrics"}, {"reload"}, {"send", "-"}}) {
    const Finished finished = daemon.command(command);
    CHECK(finished.exit_code == 1);
    CHECK(finished.errors == Containing{daemon.admin_address().substr(std::string_view("http://").size())});
  }
}

}  // namespace
}  // namespace spillway::test
