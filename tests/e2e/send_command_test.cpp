#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <fstream>

#include "e2e/common.hpp"
#include "support/influxdb.hpp"

namespace spillway::test {
namespace {

// With one listener that only takes a token.
std::string with_template(const std::string& url, const std::string& keys = {}) {
  return fmt::format(R"(
listeners: [{{listen: "http://127.0.0.1:0", token: secret}}]
connections: {{main: {{url: "{}"}}}}
databases: {{"*": {{connection: main, flush_interval_ms: 20, max_retry_delay_ms: 50, {}}}}}
)",
                     url, keys);
}

std::string file_with(const Daemon& daemon, const std::string& name, std::string_view content) {
  write_file(daemon.path(name), content);
  return daemon.path(name);
}

void wait_for_errors(const Process& process, const std::string& text) {
  wait_until(text, [&] { return process.errors().contains(text); });
}

// influx_inspect made the file with `export -compress`. Debian does not ship that program.
TEST_CASE("send restores an export into InfluxDB, with its databases and retention policies") {
  const InfluxDb influxdb({"metrics", "café logs"});
  influxdb.query("CREATE RETENTION POLICY yearly ON metrics DURATION INF REPLICATION 1");
  const Daemon daemon(with_template(influxdb.url()));
  const Finished send = daemon.command({"send", SPILLWAY_FIXTURES "/influx_inspect-1.6.7-export.gz"});
  CHECK(send.errors == "");
  CHECK(send.exit_code == 0);
  for (const char* part :
       {"sent 305 lines", "metrics: 301 lines", "metrics/yearly: 2 lines", "logs: 2 lines"}) {
    CHECK(send.output == Containing{part});
  }
  REQUIRE(daemon.command({"flush"}).exit_code == 0);
  CHECK(influxdb.count("cpu") == 300);
  CHECK(influxdb.rows("SELECT v FROM old") == "[[1500000000,1]]");
  CHECK(influxdb.rows("SELECT * FROM yearly.rollup") == R"([[1700000000000000000,"c,d",true,0.5]])");
  CHECK(influxdb.rows("SELECT v FROM log LIMIT 1", "café logs") ==
        R"([[1700000000000000001,"first \"line\"\n# CONTEXT-DATABASE:metrics\nlast"]])");
}

TEST_CASE("send names each bad line by file and line, and counts as a listener of its own") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .listener = "max_line_bytes: 100"});
  const std::string first = file_with(
      daemon, "first.lp",
      "\xEF\xBB\xBFm v=1 1\r\n\r\nm s=\"two\nlines\" 2\r\nbad\r\n" + std::string(300'000, 'x') + "\nm v=3 3");
  const std::string second = file_with(daemon, "second.gz", gzip("m v=4 4\nm v") + gzip("=\nm,a= v=5 5\n"));
  const std::string third = file_with(daemon, "third.lp", "only bad\n");
  CHECK(daemon.stats()["listeners"].items().size() == 1);

  const Finished send = daemon.command({"send", first, second, third});
  CHECK(send.exit_code == 1);
  const Lines errors = split_lines(send.errors);
  REQUIRE(errors.size() == 4);
  CHECK(errors[0].starts_with(first + ":5:"));
  CHECK(errors[1] == first + ":6:1: the line is longer than max_line_bytes");
  CHECK(errors[2].starts_with(second + ":2:"));
  CHECK(errors[3].starts_with(third + ":1:"));
  for (const char* part :
       {"sent 5 lines", "mended 1 line", "skipped 3 lines as invalid", "skipped 1 line longer"}) {
    CHECK(send.output == Containing{part});
  }
  CHECK(upstream.wait_for_lines(6) ==
        Lines{"m v=1 1", "m s=\"two", "lines\" 2", "m v=3 3", "m v=4 4", "m v=5 5"});
  CHECK(daemon.address(1) == "send");
  CHECK(daemon.listener("lines_routed", 1) == 5);
  CHECK(daemon.listener("lines_skipped/invalid", 1) == 3);
  CHECK(daemon.stats()["skip_ledger/recent/0/sender"].text() == "127.0.0.1 (spillway send)");
}

TEST_CASE("an unclosed quote does not hide the comment that names the next database") {
  const FakeUpstream upstream;
  const Daemon daemon(with_template(upstream.url()));
  const Finished send = daemon.command(
      {"send", "--database", "a",
       file_with(daemon, "f", "m v=1 1\nm s=\"open\n# CONTEXT-DATABASE: b\nm v=2 2\nm v=3 3\n")});
  CHECK(send.errors == Containing{"f:2:"});
  CHECK(send.errors == Containing{"\"b\", which wins over --database"});
  CHECK(daemon.database("lines_received", "a") == 1);
  CHECK(daemon.database("lines_received", "b") == 2);
}

TEST_CASE("lines that are sent get tags, edits, routes, the series limit and replicas like any others") {
  const FakeUpstream east;
  const FakeUpstream west;
  const Daemon daemon(fmt::format(R"(
listeners: [{{listen: "udp://127.0.0.1:0", database: pair}}]
connections: {{east: {{url: "{}"}}, west: {{url: "{}"}}}}
databases: {{pair: {{connection: [east, west], flush_interval_ms: 20, max_series: 1}}}}
tags: {{site: oslo}}
edits: [{{drop_tags: [id], cast: {{v: integer}}}}]
routes: [{{measurement: debug, to: []}}]
)",
                                  east.url(), west.url()));
  const Finished send =
      daemon.command({"send", "--precision", "s",
                      file_with(daemon, "f", "m,id=7 v=1 1\ndebug v=1 2\nm,b=2 v=1 3\nm v=\"x\" 4\n")});
  CHECK(send.exit_code == 1);
  for (const char* part : {"dropped 1 line", "a cast failed", "max_series"})
    CHECK(send.output == Containing{part});
  CHECK(east.wait_for_lines(1) == Lines{"m,site=oslo v=1i 1000000000"});
  CHECK(west.wait_for_lines(1) == east.lines());
}

TEST_CASE("send reads standard input, stamps each line apart, and draws its progress on a terminal") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  CHECK(daemon.start_command({"send", "-"}, {.input = gzip("m v=1\nm v=1\n")}).wait() == 0);
  CHECK(without_repeats(upstream.wait_for_lines(2)).size() == 2);

  Process send =
      daemon.start_command({"send", file_with(daemon, "f", "m v=1 1\n")}, {.wrapper = on_terminal()});
  CHECK(send.wait() == 0);
  CHECK(send.output() == Containing{"[####################] 100%"});
}

TEST_CASE("send passes on the whole lines of a pipe that stays open") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  REQUIRE(::mkfifo(daemon.path("pipe").c_str(), 0600) == 0);
  Process send = daemon.start_command({"send", daemon.path("pipe")});
  std::ofstream pipe(daemon.path("pipe"));
  pipe << "m v=1 1\nm v=2" << std::flush;
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
  send.signal(SIGINT);
  CHECK(send.wait() == 1);
  CHECK(daemon.database("lines_received") == 1);
}

TEST_CASE("send stops at what it cannot go on from, and says how far it came") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url()});
  const std::string next = file_with(daemon, "next", "m v=9 9\n");
  const auto check_stop = [&](const std::string& content, const std::string& cause) {
    const Finished send = daemon.command({"send", file_with(daemon, "f", content), next});
    CHECK(send.exit_code == 1);
    CHECK(send.output == Containing{"sent 1 line"});
    for (const std::string& part : Lines{cause, "f: all was taken up to line 1\n", "next: not begun"}) {
      CHECK(send.errors == Containing{part});
    }
  };
  const std::string unfinished = gzip("m v=1 1\nm v=2");
  check_stop("m v=1 1\n# CONTEXT-DATABASE:absent\nm v=2 2\n", "database not found: \"absent\"");
  check_stop(unfinished.substr(0, unfinished.size() - 4), "cut short");
  check_stop(unfinished + "this is not a gzip member", "damaged");
  CHECK(daemon.command({"send", next, daemon.path("absent")}).errors == Containing{"absent"});
  const std::string tar = gzip("points.lp" + std::string(503, '\0') + "m v=1 1\nm v=2 2\n");
  CHECK(daemon.command({"send", file_with(daemon, "f", tar)}).errors == Containing{"this is not text"});
  CHECK(daemon.database("lines_received") == 3);
}

TEST_CASE("send needs a database if there is a choice, and a trusted caller") {
  const FakeUpstream upstream;
  const Daemon daemon(with_template(upstream.url()));
  CHECK(daemon.command({"send", file_with(daemon, "f", "m v=1 1\n")}).errors == Containing{"--database"});
  const Headers foreign{{"Origin", "http://example.com"}};
  CHECK(http_call("POST", daemon.admin_address(), "/send?database=a", "m v=1 1\n", foreign).status == 403);
  CHECK(daemon.stats()["databases"].items().empty());
}

TEST_CASE("send waits for room, leaves room for others, and pushes nothing out") {
  FakeUpstream upstream({.up = false});
  Relay relay{.url = upstream.url()};
  SUBCASE("a spool that blocks") {
    relay.database = "spool: {max_bytes: 64KiB}";
  }
  SUBCASE("a spool that drops") {
    relay.database = "spool: {max_bytes: 64KiB, when_full: drop_oldest}";
  }
  SUBCASE("a queue in memory") {
    relay.database = "spool: false, batch_size: 10";
  }
  const Daemon daemon(relay);
  Lines lines = wide_lines(200);
  Process send = daemon.start_command({"send", file_with(daemon, "f", "m s=\"open\n" + join_lines(lines))});
  wait_for_errors(send, "waiting: the queue of \"metrics\"");

  const auto taken = daemon.database("lines_received");
  CHECK(taken > 0);
  daemon.send(join_lines(numbered_lines(20)));
  daemon.wait_for_database("lines_received", taken + 20);
  upstream.start();
  CHECK(send.wait() == 1);
  CHECK(send.output() == Containing{"sent 200 lines"});
  const Lines live = numbered_lines(20);
  lines.insert(lines.begin() + taken, live.begin(), live.end());
  CHECK(upstream.wait_for_lines(220) == lines);
}

TEST_CASE("a send that is cut short names the last line that was taken") {
  const FakeUpstream upstream({.up = false});
  Daemon daemon({.url = upstream.url(), .database = "spool: {max_bytes: 64KiB}, shutdown_ms: 0"});
  Process send =
      daemon.start_command({"send", file_with(daemon, "f", "# one\n" + join_lines(wide_lines(200)))});
  wait_for_errors(send, "waiting");
  const auto taken = daemon.database("lines_received");
  SUBCASE("by Ctrl-C") {
    send.signal(SIGINT);
  }
  SUBCASE("by a stop of the daemon") {
    daemon.stop();
  }
  SUBCASE("by a crash of the daemon") {
    daemon.kill();
  }
  CHECK(send.wait() == 1);
  CHECK(send.output() == Containing{fmt::format("sent {} lines", taken)});
  CHECK(send.errors() == Containing{fmt::format("f: all was taken up to line {}", taken + 1)});
}

TEST_CASE("send loads a large export through a small spool in flat memory" * doctest::test_suite("heavy")) {
  constexpr std::int64_t lines_in_member = 100'000;
  constexpr std::int64_t members = 20;
  std::string text;
  for (std::int64_t line = 0; line < lines_in_member; ++line) {
    text += fmt::format("cpu,host=server{},region=north idle=0.5,user={}i {}\n", line % 100, line, line);
  }
  const std::string member = gzip(text);
  std::string archive;
  for (std::int64_t index = 0; index < members; ++index) {
    archive += gzip(fmt::format("# CONTEXT-DATABASE:db{}\n", index % 3)) + member;
  }

  FakeUpstream upstream({.record = false});
  std::atomic<std::int64_t> stored = 0;
  upstream.answer_with([&](const Request& request) {
    stored += std::ranges::count(request.body, '\n');
    return Answer{.stored = Lines()};
  });
  Daemon daemon(with_template(upstream.url(), "spool: {max_bytes: 8MiB}"));
  // The command waits for the end of a pipe, so its memory can be read when all has been sent.
  REQUIRE(::mkfifo(daemon.path("pipe").c_str(), 0600) == 0);
  Process send = daemon.start_command({"send", file_with(daemon, "export.gz", archive), daemon.path("pipe")});
  wait_until("all lines", [&] { return stored == members * lines_in_member; });
  CHECK(send.peak_memory() < 32 * mebibyte);
  CHECK(daemon.process().peak_memory() < 64 * mebibyte);
  std::ofstream(daemon.path("pipe")).close();
  CHECK(send.wait() == 0);
  CHECK(send.output() == Containing{"sent 2000000 lines"});
}

}  // namespace
}  // namespace spillway::test
