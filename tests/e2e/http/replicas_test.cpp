#include <filesystem>

#include "e2e/http/client.hpp"
#include "support/influxdb.hpp"

namespace spillway::test {
namespace {

const std::string both_servers = "metrics: {connection: [east, west]}";
const std::string both_small = "metrics: {connection: [east, west], spool: {max_bytes: 128KiB}}";

std::string with_servers(const std::string& east, const std::string& west, const std::string& databases) {
  return fmt::format(R"(listeners: [{{listen: "http://127.0.0.1:0", sync_timeout_ms: 30000}}]
connections: {{east: {{url: "{}"}}, west: {{url: "{}"}}}}
defaults: {{flush_interval_ms: 5, base_retry_delay_ms: 5, max_retry_delay_ms: 50, shutdown_ms: 0, max_in_flight: 1}}
databases: {{{}}}
)",
                     east, west, databases);
}

/// Writes lines of 1 KiB, eight to a request, and keeps those that were taken.
class WideSender {
 public:
  /// False as soon as the daemon says that it is full.
  bool send(const Daemon& daemon, std::size_t count, const std::string& target = write_target) {
    for (const std::size_t end = taken.size() + count; taken.size() < end;) {
      const auto first = all_.begin() + static_cast<std::ptrdiff_t>(taken.size());
      const Response response = post(daemon, target, join_lines({first, first + 8}));
      if (response.status == 503) return false;
      REQUIRE(response.status == 204);
      taken.insert(taken.end(), first, first + 8);
    }
    return true;
  }

  Lines taken;

 private:
  const Lines all_ = wide_lines(1000);
};

struct Pair {
  std::string yaml(const std::string& databases) const {
    return with_servers(east.url(), west.url(), databases);
  }

  void start(const std::string& databases) {
    daemon.configure(yaml(databases));
    daemon.start();
  }
  void change(bool by_reload, const std::string& databases) {
    if (by_reload) {
      REQUIRE(daemon.reload(yaml(databases)));
    } else {
      daemon.stop();
      start(databases);
    }
  }
  Lines all_that_reaches(FakeUpstream& server, const std::string& replica) const {
    daemon.wait_for_database("lines_pending", 0, replica);
    return without_repeats(server.lines());
  }
  std::string unclaimed() const { return daemon.stats()["unclaimed_spools"].dump(); }

  FakeUpstream east{{.up = false}};
  FakeUpstream west{{.up = false}};
  Daemon daemon{Daemon::NotStarted{}, ""};
  WideSender sender;
};

TEST_CASE("of two InfluxDBs, the healthy one gets every line and the other the newest") {
  const InfluxDb east;
  InfluxDb west;
  west.stop();
  const Daemon daemon(with_servers(east.url(), west.url(), both_small));
  const Lines lines = wide_lines(400);
  for (std::size_t first = 0; first < lines.size(); first += 8) {
    std::string body;
    for (std::size_t number = first; number < first + 8; ++number) {
      body += lines[number] + '\n';
    }
    write(daemon, sync_target, body);
    if (first == 0) daemon.wait_for_state("retrying", "metrics@west");
  }
  CHECK(east.count("m") == 400);

  west.start();
  daemon.wait_for_database("lines_pending", 0, "metrics@west");
  const std::int64_t expired = daemon.database("lines_skipped/expired", "metrics@west");
  CHECK(expired > 100);
  CHECK(west.count("m") == 400 - expired);
  CHECK(west.rows("SELECT count(v) FROM m WHERE v > 320") == "[[0,80]]");
  CHECK(daemon.database("lines_skipped/expired", "metrics@east") == 0);
}

TEST_CASE_FIXTURE(Pair, "with every replica down, senders wait and nothing is lost, also across restarts") {
  start(both_small);
  CHECK_FALSE(sender.send(daemon, 900));
  daemon.kill();
  daemon.start();
  CHECK_FALSE(sender.send(daemon, 200));
  east.start();
  west.start();
  CHECK(all_that_reaches(east, "metrics@east") == sender.taken);
  CHECK(all_that_reaches(west, "metrics@west") == sender.taken);
}

TEST_CASE_FIXTURE(Pair, "after a restart, a replica still knows which lines the other has stored") {
  start(both_small);
  CHECK_FALSE(sender.send(daemon, 900));
  const std::size_t before = sender.taken.size();
  SUBCASE("before the restart") {
    east.start();
    east.wait_for_lines(before);
    daemon.kill();
  }
  SUBCASE("after the restart") {
    daemon.stop();
    east.start();
  }
  daemon.start();
  daemon.wait_for_database("lines_pending", 0, "metrics@east");
  wait_until("room", [&] { return sender.send(daemon, 8, sync_target); });
  CHECK(sender.send(daemon, 320, sync_target));
  CHECK(daemon.database("lines_skipped/expired", "metrics@west") > 100);
  CHECK(without_repeats(east.lines()) == sender.taken);
}

TEST_CASE_FIXTURE(Pair, "a replica gives up no line that the other has only failed to store") {
  east.start();
  SUBCASE("it rejects them all") {
    east.answer_with([](const Request& request) {
      return Answer{
          .status = 400,
          .body = fmt::format(R"({{"error":"partial write: points beyond retention policy dropped={}"}})",
                              split_lines(request.body).size())};
    });
    start(both_small);
  }
  SUBCASE("it dead-letters them") {
    east.answer_with(Answer{.status = 401});
    start("metrics: {connection: [east, west], when_misconfigured: dead_letter, spool: {max_bytes: 128KiB}}");
  }
  CHECK_FALSE(sender.send(daemon, 900));
  daemon.wait_for_database("lines_pending", 0, "metrics@east");
  CHECK_FALSE(sender.send(daemon, 200));
  west.start();
  CHECK(all_that_reaches(west, "metrics@west") == sender.taken);
}

TEST_CASE_FIXTURE(Pair, "a replica that never answers does not stop the other for long") {
  east.start();
  west.start();
  west.answer_with(Answer::hang());
  SUBCASE("on disk") {
    start(both_small);
  }
  SUBCASE("in memory") {
    start("metrics: {connection: [east, west], spool: false, batch_size: 10}");
  }
  wait_until(
      "all lines to be taken", [&] { return sender.send(daemon, 400 - sender.taken.size(), sync_target); },
      20s);
  CHECK(east.lines() == sender.taken);
  daemon.kill();
}

TEST_CASE_FIXTURE(Pair, "a sync write fails only once no replica can store its lines") {
  east.start();
  west.start();
  east.answer_with(refusing("bad", {.status = 400, .body = R"({"error":"unable to parse 'bad'"})"}));
  west.answer_with(refusing("worse", {.status = 400, .body = R"({"error":"unable to parse 'worse'"})"}));
  start(both_servers);
  CHECK(post(daemon, sync_target, "bad v=1 1").status == 204);
  CHECK(post(daemon, sync_target, "bad,and=worse v=1 1").status == 400);
}

TEST_CASE_FIXTURE(Pair, "a database gains and loses a replica, and each line goes where it was meant to") {
  for (const std::string key : {"metrics", "'*'"}) {
    for (const bool by_reload : {true, false}) {
      DOCTEST_SUBCASE(fmt::format("{} by {}", key, by_reload ? "reload" : "restart").c_str()) {
        start(key + ": {connection: east}");
        write(daemon, write_target, "alone v=1 1");
        change(by_reload, key + ": {connection: [west, east]}");
        CHECK(unclaimed() == "[]");
        write(daemon, write_target, "shared v=1 1");

        change(by_reload, key + ": {connection: west}");
        CHECK(unclaimed() == R"(["metrics@east"])");
        write(daemon, write_target, "west v=1 1");
        west.start();
        CHECK(all_that_reaches(west, "metrics") == Lines{"shared v=1 1", "west v=1 1"});

        change(by_reload, key + ": {connection: [east, west]}");
        east.start();
        CHECK(all_that_reaches(east, "metrics@east") == Lines{"alone v=1 1", "shared v=1 1"});
        CHECK(unclaimed() == "[]");
        CHECK(lines_for(east, "metrics") == east.lines());
      }
    }
  }
}

TEST_CASE_FIXTURE(Pair, "a backlog from before a replica was added is never given up") {
  start("metrics: {connection: east, spool: {max_bytes: 128KiB}}");
  REQUIRE(sender.send(daemon, 48));
  const Lines backlog = sender.taken;
  west.start();
  change(true, both_small);
  sender.send(daemon, 400, sync_target);
  east.start();
  Lines arrived = all_that_reaches(east, "metrics@east");
  arrived.resize(backlog.size());
  CHECK(arrived == backlog);
}

TEST_CASE_FIXTURE(Pair, "a reload that fails leaves the spool with the database that runs") {
  start("metrics: {connection: east}, other: {connection: east}");
  write(daemon, write_target, "m v=1 1");
  CHECK_FALSE(daemon.reload(yaml(both_servers + ", other: {connection: east, spool: false}")));
  write(daemon, write_target, "m v=2 2");
  CHECK(daemon.command({"spool", "metrics", "--dump"}).output == "m v=1 1\nm v=2 2\n");
  CHECK_FALSE(std::filesystem::exists(daemon.path("state/spool/metrics%40east")));
}

TEST_CASE_FIXTURE(Pair, "a spool that records no connection goes to the first replica") {
  start("metrics: {connection: east}");
  write(daemon, write_target, "old v=1 1");
  daemon.stop();
  REQUIRE(std::filesystem::remove(daemon.path("state/spool/metrics/written-for")));
  east.start();
  west.start();
  start(both_servers);
  CHECK(all_that_reaches(east, "metrics@east") == Lines{"old v=1 1"});
  CHECK(all_that_reaches(west, "metrics@west").empty());
}

TEST_CASE_FIXTURE(Pair, "commands take a database's name for all its replicas, or the full name of one") {
  east.start();
  east.answer_with(refusing("bad", {.status = 400, .body = R"({"error":"unable to parse 'bad'"})"}));
  start(both_servers);
  write(daemon, write_target, "bad v=1 1");
  daemon.wait_for_database("dead_letters/lines", 1, "metrics@east");
  CHECK(daemon.command({"spool", "metrics"}).output == Containing{"metrics@east"});
  CHECK(daemon.command({"spool", "metrics", "--dump"}).output == "bad v=1 1\n");
  CHECK(daemon.command({"flush", "metrics"}).output == Containing{"metrics@west: failed"});
  CHECK(daemon.command({"check", "--connect"}).output == Containing{"metrics@west at"});
  CHECK(Json(daemon.admin("GET", "/stats?database=metrics").body)["databases"].items().size() == 2);

  east.heal();
  CHECK(daemon.command({"replay", "metrics"}).exit_code == 0);
  CHECK(daemon.command({"flush", "metrics@east"}).output == "metrics@east: flushed\n");
  CHECK(east.lines() == Lines{"bad v=1 1"});
  CHECK(daemon.database("lines_pending", "metrics@west") == 1);
}

TEST_CASE_FIXTURE(Pair, "no database can take the name of a replica") {
  daemon.configure(yaml(both_servers + ", metrics@east: {connection: west}"));
  CHECK(daemon.command({"check"}).errors == Containing{"cannot share a name"});
  start(both_servers + ", '*': {connection: [west, east]}");
  for (const std::string name : {"metrics@east", "new@west"}) {
    CHECK(post(daemon, "/write?db=" + name, "m v=1 1").status == 400);
  }
}

}  // namespace
}  // namespace spillway::test
