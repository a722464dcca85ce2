// Databases that the "*" template makes: their places, their spools, and what many of them cost.
#include <filesystem>

#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

namespace fs = std::filesystem;

std::string with_template(const FakeUpstream& upstream, int max_databases = 64) {
  return with_databases(upstream.url(),
                        fmt::format("databases: {{'*': {{}}}}\nmax_databases: {}", max_databases));
}

std::string east_and_west(const FakeUpstream& east, const FakeUpstream& west, const std::string& databases) {
  return fmt::format(R"(
listeners: [{{listen: "http://127.0.0.1:0"}}]
connections: {{east: {{url: "{}"}}, west: {{url: "{}"}}}}
defaults: {{flush_interval_ms: 20, max_retry_delay_ms: 100}}
databases: {{{}}}
)",
                     east.url(), west.url(), databases);
}

void write_once_there_is_a_place(const Daemon& daemon, const std::string& name) {
  wait_until("a place for " + name,
             [&] { return post(daemon, "/write?db=" + name, "m v=1 1").status == 204; });
}

std::ptrdiff_t entries_in(const std::string& directory) {
  return std::distance(fs::directory_iterator(directory), fs::directory_iterator());
}

TEST_CASE("mistyped and idle names give their places back, and no line is lost" *
          doctest::test_suite("heavy")) {
  FakeUpstream upstream;
  upstream.answer_with([](const Request& request) {
    if (!parameter(request, "db").starts_with("typo")) return Answer{};
    return Answer{.status = 404, .body = R"({"error":"database not found"})"};
  });
  Daemon daemon(with_template(upstream, 4));
  for (const std::string name : {"idle", "typo1", "typo2", "typo3"}) {
    write(daemon, "/write?db=" + name, "m v=1 1");
  }
  for (const char* name : {"a", "b", "c", "d"}) write_once_there_is_a_place(daemon, name);
  CHECK(post(daemon, "/write?db=e", "m v=1 1").status == 404);
  CHECK_FALSE(daemon.stats()["databases"].has("idle"));
  CHECK_FALSE(fs::exists(daemon.path("state/spool/idle")));

  daemon.stop();
  daemon.start();
  for (const std::string name : {"idle", "e", "f", "g"}) {
    write(daemon, "/write?sync=true&db=" + name, "m v=2 2");
  }
  upstream.heal();
  for (const char* name : {"typo1", "typo2", "typo3"}) daemon.wait_for_database("lines_delivered", 1, name);
}

TEST_CASE("the template sends no line that was written for another connection") {
  FakeUpstream east({.up = false});
  const FakeUpstream west;
  std::string before;
  bool restarts = true;
  SUBCASE("by a named database") {
    before = "app: {connection: east}";
  }
  SUBCASE("by the template") {
    before = "'*': {connection: east}";
  }
  SUBCASE("by the template before a reload") {
    before = "'*': {connection: east}";
    restarts = false;
  }
  Daemon daemon(east_and_west(east, west, before));
  write(daemon, "/write?db=app", "old v=1 1");
  const std::string after = east_and_west(east, west, "'*': {connection: west}");
  if (restarts) {
    daemon.kill();
    daemon.configure(after);
    daemon.start();
  } else {
    REQUIRE(daemon.reload(after));
  }
  CHECK(daemon.stats()["unclaimed_spools"].dump() == R"(["app"])");

  write(daemon, "/write?db=app&sync=true", "new v=2 2");
  CHECK(daemon.stats()["unclaimed_spools"].dump() == R"(["app.unclaimed-1"])");
  east.start();
  REQUIRE(daemon.reload(east_and_west(
      east, west, "'*': {connection: west}, app.unclaimed-1: {connection: east, database: app}")));
  east.wait_for_lines(1);
  CHECK(lines_for(east, "app") == Lines{"old v=1 1"});
  CHECK(west.lines() == Lines{"new v=2 2"});
}

TEST_CASE("the template takes over a spool that was written for its own connection and database") {
  FakeUpstream upstream({.up = false});
  Daemon daemon(with_databases(upstream.url(), "databases: {app: {}}"));
  write(daemon, "/write?db=app", "old v=1 1");
  REQUIRE(daemon.reload(with_template(upstream)));
  write(daemon, "/write?db=app", "new v=2 2");
  upstream.start();
  CHECK(without_repeats(upstream.wait_for_lines(2)) == Lines{"old v=1 1", "new v=2 2"});
}

TEST_CASE("a database that was first named while the disk was full is found again after a restart") {
  FakeUpstream upstream({.up = false});
  Daemon full(with_template(upstream), on_small_disk());
  const std::string disk = full.process().proc_path("root") + full.path("state");
  REQUIRE(run({"dd", "if=/dev/zero", "of=" + disk + "/ballast", "bs=4k", "count=1024"}).errors ==
          Containing{"No space"});
  CHECK(post(full, "/write?db=app", "m v=0 0").status == 503);
  fs::remove(disk + "/ballast");
  write(full, "/write?db=app", join_lines(numbered_lines(5000)));

  // The small disk goes with its daemon, so the next one starts from a copy.
  Daemon next(Daemon::NotStarted{}, with_template(upstream));
  fs::copy(disk, next.path("state"), fs::copy_options::recursive);
  full.kill();
  upstream.start();
  next.start();
  CHECK(upstream.wait_for_lines(5000) == numbered_lines(5000));
}

TEST_CASE("after the state directory was deleted, it is locked again and new lines outlast a restart") {
  FakeUpstream upstream({.up = false});
  Daemon daemon(with_template(upstream));
  write(daemon, "/write?db=app", "before v=1 1");
  fs::rename(daemon.path("state"), daemon.path("deleted"));
  fs::remove_all(daemon.path("deleted"));
  write(daemon, "/write?db=app", "after v=2 2");
  wait_until("the record", [&] { return fs::exists(daemon.path("state/spool/app/from-template")); });
  const Daemon second(Daemon::NotStarted{}, with_template(upstream),
                      {.environment = {{"STATE_DIRECTORY", daemon.path("state")}}});
  CHECK(second.command().errors == Containing{"in use by another spillway"});

  daemon.stop();
  upstream.start();
  daemon.start();
  wait_until("the new line", [&] { return std::ranges::contains(upstream.lines(), "after v=2 2"); });
}

TEST_CASE(
    "a thousand databases with backlogs need 16 threads, 1,024 descriptors and 64 MiB, also at a restart" *
    doctest::test_suite("heavy")) {
  constexpr int databases = 1000;
  FakeUpstream upstream({.up = false});
  Daemon daemon(with_databases(upstream.url(),
                               "max_databases: 1000\ndatabases: {'*': {base_retry_delay_ms: 500, "
                               "max_retry_delay_ms: 1000, spool: {fsync: interval}}}"),
                {.wrapper = after_shell("ulimit -n 1024")});
  const auto check_costs = [&] {
    CHECK(entries_in(daemon.process().proc_path("task")) <= 16);
    CHECK(daemon.process().anonymous_memory() < 64 * mebibyte);
  };
  const std::string body = join_lines(numbered_lines(200));
  HttpConnection client(daemon.address());
  for (int name = 0; name < databases; ++name) {
    client.send(request_text(fmt::format("/write?db=d{}", name), body));
    REQUIRE(client.response().status == 204);
  }
  check_costs();
  client.close();
  daemon.stop();

  daemon.start();
  CHECK(daemon.stats()["databases"].items().size() == databases);
  upstream.start();
  wait_until("every database to drain", [&] {
    return std::ranges::all_of(daemon.stats()["databases"].items(), [](const Json& database) {
      return database["lines_delivered"].number() == 200;
    });
  });
  check_costs();
}

}  // namespace
}  // namespace spillway::test
