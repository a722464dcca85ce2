#include "e2e/common.hpp"

namespace spillway::test {
namespace {

TEST_CASE("status starts with the verdict, and names the sender of a skipped line") {
  FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  CHECK(daemon.command({"status"}).output.starts_with("All is well.\n"));

  daemon.send("not a line\n");
  daemon.wait_for_listener("lines_skipped/invalid", 1);
  const Json stats = daemon.stats();
  const std::string output = daemon.command({"status"}).output;
  CHECK(output.starts_with(stats["problems/0/severity"].text() + ": "));
  CHECK(output == Containing{stats["problems/0/advice"].text()});
  CHECK(output == Containing{"  " + stats["skip_ledger/recent/0/sender"].text() + "  "});
}

TEST_CASE("status lines up its columns by the width of their characters") {
  const FakeUpstream upstream;
  const Daemon daemon(fmt::format(R"(
listeners: [{{listen: "http://127.0.0.1:0"}}]
connections: {{main: {{url: "{}"}}}}
databases: {{"温度": {{connection: main}}, "café": {{connection: main}}}}
)",
                                  upstream.url()));
  const std::string output = daemon.command({"status"}).output;
  for (const char* row : {"\nDATABASE  STATE", "\n温度      idle", "\ncafé      idle"}) {
    CHECK(output == Containing{row});
  }
}

TEST_CASE("status --json prints the daemon's stats") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  enqueue(daemon, numbered_lines(3));
  const Finished status = daemon.command({"status", "--json"});
  CHECK(status.exit_code == 0);
  CHECK(Json(status.output)["databases/metrics/lines_received"].number() == 3);
}

TEST_CASE("status --watch redraws a terminal, and outlasts a restart of the daemon") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  const Process watch = daemon.start_command({"status", "--watch"}, {.wrapper = on_terminal()});
  const auto wait_for_frame = [&](const std::string& text) {
    const std::size_t seen = watch.output().size();
    wait_until(text, [&] { return watch.output().substr(seen).contains(text); });
  };
  wait_for_frame("All is well.");
  daemon.stop();
  wait_for_frame("no spillway answers");
  daemon.start();
  wait_for_frame("All is well.");
  CHECK(watch.output().starts_with("\x1b[H"));
}

TEST_CASE("status --watch --json prints one object to a line") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  const Process watch = daemon.start_command({"status", "--watch", "--json"});
  wait_until("two readings", [&] { return split_lines(watch.output()).size() >= 2; });
  CHECK(Json(split_lines(watch.output()).front()).has("databases/metrics"));
}

}  // namespace
}  // namespace spillway::test
