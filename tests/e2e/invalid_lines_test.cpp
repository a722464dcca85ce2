// Lines that stay invalid on a socket are kept with the dead letters.

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

TEST_CASE("an invalid line from a socket is kept with its cause, and a replay sends it once it is mended") {
  const FakeUpstream upstream;
  for (const std::string listen : {"tcp://127.0.0.1:0", "udp://127.0.0.1:0"}) {
    CAPTURE(listen);
    const Daemon daemon({.url = upstream.url(), .listen = listen, .listener = "max_line_bytes: 100"});
    daemon.send(join_lines({"broken v=oops 2", line_of_size(101), "hopeless"}));
    daemon.wait_for_database("dead_letters/invalid", 2);
    CHECK(daemon.database("dead_letters/lines") == 0);
    CHECK(dead_lines(daemon) == Lines{"broken v=oops 2", "hopeless"});
    CHECK(dead_letters(daemon).front()["detail"].text().starts_with("column 10: "));

    const auto file = files_in(daemon.path("state/dead/metrics"), ".jsonl").front();
    std::string text = read_file(file);
    write_file(file, text.replace(text.find("oops"), 4, "1"));
    daemon.command({"replay", "metrics"});
    daemon.wait_for_database("lines_delivered", 1);
    CHECK(upstream.lines().back() == "broken v=1 2");
    CHECK(dead_lines(daemon) == Lines{"hopeless"});
  }
}

TEST_CASE("a replay gives an invalid line its time of arrival, or reads the unit that its time plainly has") {
  const FakeUpstream upstream;
  const Daemon daemon({.url = upstream.url(), .listener = "precision: s"});
  daemon.send("in_ms v=1 1700000000123\nuntimed v=oops\n");
  daemon.wait_for_database("dead_letters/invalid", 2);

  const auto file = files_in(daemon.path("state/dead/metrics"), ".jsonl").front();
  std::string text = read_file(file);
  const std::string arrival = dead_letters(daemon).back()["time"].text();
  text.replace(text.rfind(arrival), arrival.size(), "2020-09-13T12:26:40Z");
  write_file(file, text.replace(text.find("oops"), 4, "1"));
  daemon.command({"replay", "metrics"});
  CHECK(upstream.wait_for_lines(2) ==
        Lines{"in_ms v=1 1700000000123000000", "untimed v=1 1600000000000000001"});
}

TEST_CASE("invalid lines that come just before a stop are kept") {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  daemon.send("first\nsecond\n");
  daemon.stop();
  CHECK(dead_lines(daemon) == Lines{"first", "second"});
}

TEST_CASE("a million invalid lines are all counted, and cost little memory" * doctest::test_suite("heavy")) {
  const FakeUpstream upstream;
  Daemon daemon({.url = upstream.url()});
  daemon.send(
      join_lines(Lines(1'000'000, "this line is not line protocol at all, and there are many like it")) +
      "m v=1 1\n");
  CHECK(upstream.wait_for_lines(1) == Lines{"m v=1 1"});
  daemon.wait_for_listener("lines_skipped/invalid", 1'000'000);
  wait_until("each to be kept or counted as evicted", [&] {
    return daemon.database("dead_letters/invalid") + daemon.database("dead_letters/evicted") == 1'000'000;
  });
  CHECK(daemon.database("dead_letters/invalid") > 1000);
  CHECK(daemon.process().peak_memory() < 60 * mebibyte);
}

}  // namespace
}  // namespace spillway::test
