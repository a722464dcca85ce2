#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

// Each is a series of its own.
Lines distinct_series(std::size_t count, std::string_view measurement = "m") {
  Lines lines;
  for (std::size_t id = 1; id <= count; ++id) {
    lines.push_back(fmt::format("{},id={} v=1 {}", measurement, id, id));
  }
  return lines;
}

TEST_CASE("further series become dead letters before the request is answered, and known ones go on") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .database = "max_series: 2"}));
  write(daemon, write_target, "m,a=1,b=1 v=1 1\nm,a=2 v=1 2\nm,a=3 v=1 3\nm,b=1,a=1 v=1 4\nn,a=3 v=1 5\n",
        {{"User-Agent", "shop"}});

  CHECK(dead_lines(daemon) == Lines{"m,a=3 v=1 3"});
  CHECK(dead_letters(daemon).at(0)["reason"].text() == "series_limit");
  CHECK(daemon.database("lines_skipped/series_limit") == 1);
  CHECK(daemon.stats()["skip_ledger/recent/0/sender"].text() == "127.0.0.1 (shop)");
  CHECK(upstream.wait_for_lines(4) ==
        Lines{"m,a=1,b=1 v=1 1", "m,a=2 v=1 2", "m,b=1,a=1 v=1 4", "n,a=3 v=1 5"});
  CHECK(post(daemon, sync_target, "m,a=4 v=1 6").body == Containing{"max_series"});
}

TEST_CASE("the limit outlasts a reload and holds at a replay, which sends the rest once it is raised") {
  const FakeUpstream upstream;
  const auto limited_to = [&](const std::string& max) {
    return Relay{.url = upstream.url(), .database = "max_series: " + max, .top_level = "tags: {dc: eu}"}
        .yaml();
  };
  Daemon daemon(limited_to("2"));
  daemon.send(join_lines(distinct_series(6)));
  daemon.wait_for_database("dead_letters/lines", 4);

  REQUIRE(daemon.reload(limited_to("3")));
  CHECK(daemon.command({"replay", "metrics", "--dry-run"}).output == Containing{"would put 1 dead letter"});
  daemon.send("m,id=6 v=2 7\n");  // A dry run takes no place, so this gets the last one.
  daemon.wait_for_database("lines_delivered", 3);
  CHECK(daemon.command({"replay", "metrics"}).output == Containing{"kept 3 letters for which max_series"});
  CHECK(dead_lines(daemon) == Lines{"m,dc=eu,id=3 v=1 3", "m,dc=eu,id=4 v=1 4", "m,dc=eu,id=5 v=1 5"});

  REQUIRE(daemon.reload(limited_to("unlimited")));
  CHECK(daemon.command({"replay", "metrics"}).exit_code == 0);
  daemon.wait_for_database("lines_delivered", 7);
}

TEST_CASE("after a restart, a flood does not take the places of the known series") {
  const FakeUpstream upstream;
  Daemon daemon(over_http({.url = upstream.url(), .database = "max_series: 2"}));
  write(daemon, write_target, "m,host=a v=1 1\nm,host=b v=1 2\n");
  daemon.stop();

  daemon.start();
  write(daemon, write_target, join_lines(distinct_series(3)) + "m,host=b v=1 3\n");
  CHECK(dead_lines(daemon) == distinct_series(3));
  CHECK(upstream.wait_for_lines(3) == Lines{"m,host=a v=1 1", "m,host=b v=1 2", "m,host=b v=1 3"});
}

TEST_CASE("a limit is one database's own, and its replicas share it") {
  const FakeUpstream upstream;
  const Daemon daemon(fmt::format(R"(
listeners: [{{listen: "udp://127.0.0.1:0", database: [pair, open]}}]
connections: {{east: {{url: "{0}"}}, west: {{url: "{0}"}}}}
defaults: {{flush_interval_ms: 20}}
databases: {{pair: {{connection: [east, west], max_series: 2}}, open: {{connection: east}}}})",
                                  upstream.url()));
  daemon.send(join_lines(distinct_series(5)));
  daemon.wait_for_database("lines_delivered", 5, "open");
  for (const std::string replica : {"pair@east", "pair@west"}) {
    daemon.wait_for_database("lines_delivered", 2, replica);
    daemon.wait_for_database("dead_letters/lines", 3, replica);
    CHECK(daemon.command({"replay", replica}).output == Containing{"put 0 dead letters"});
  }
}

TEST_CASE("a replica that is added, even as the first, does not start the count afresh") {
  const FakeUpstream upstream;
  const auto sending_to = [&](std::string_view connections) {
    return fmt::format(R"(
listeners: [{{listen: "http://127.0.0.1:0"}}]
connections: {{east: {{url: "{0}"}}, west: {{url: "{0}"}}, north: {{url: "{0}"}}}}
databases: {{metrics: {{connection: [{1}], max_series: 1, flush_interval_ms: 20}}}})",
                       upstream.url(), connections);
  };
  Daemon daemon(sending_to("east, west"));
  write(daemon, write_target, "m,host=known v=1 1");
  SUBCASE("at a reload") {
    REQUIRE(daemon.reload(sending_to("north, east, west")));
  }
  SUBCASE("at a restart") {
    daemon.stop();
    daemon.configure(sending_to("north, east, west"));
    daemon.start();
  }
  CHECK(post(daemon, sync_target, "m,host=new v=1 2").status == 400);
  CHECK(post(daemon, sync_target, "m,host=known v=1 3").status == 204);
}

TEST_CASE("a flood of series loses no letter, and those that a replay leaves stay packed" *
          doctest::test_suite("heavy")) {
  const FakeUpstream upstream;
  Daemon daemon(Relay{.url = upstream.url(), .database = "max_series: 10"});
  constexpr std::int64_t flood = 600'000;
  Lines lines = distinct_series(flood);
  for (std::size_t index = 0; index < lines.size(); index += 5000) lines[index].front() = 'n';
  daemon.send(join_lines(lines));
  daemon.wait_for_database("dead_letters/lines", flood - 20);
  CHECK(daemon.database("dead_letters/evicted") == 0);
  CHECK(daemon.process().peak_memory() < 64 * mebibyte);

  const auto packed_files = [&] { return files_in(daemon.path("state/dead/metrics"), ".gz").size(); };
  const std::size_t packed = packed_files();
  REQUIRE(packed > 0);
  REQUIRE(daemon.reload(Relay{.url = upstream.url()}.yaml()));
  CHECK(daemon.command({"replay", "metrics", "--match", "n"}).output == Containing{"put 110 dead letters"});
  CHECK(daemon.database("dead_letters/lines") == flood - 130);
  CHECK(packed_files() == packed);
}

}  // namespace
}  // namespace spillway::test
