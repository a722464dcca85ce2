#include <filesystem>

#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

const std::string any_database = "databases: {'*': {}}";
const std::string and_sync = "&sync=true";

TEST_CASE("a request names a database by its key, or else by its name upstream") {
  const FakeUpstream upstream;
  const Daemon daemon(with_databases(upstream.url(), "databases: {a: {database: b}, b: {database: c}}"));
  write(daemon, "/write?db=a" + and_sync, "first v=1 1");
  write(daemon, "/api/v2/write?bucket=b" + and_sync, "second v=1 1");
  write(daemon, "/api/v3/write_lp?db=c&precision=nanosecond" + and_sync, "third v=1 1");
  CHECK(lines_for(upstream, "b") == Lines{"first v=1 1"});
  CHECK(lines_for(upstream, "c") == Lines{"second v=1 1", "third v=1 1"});
}

TEST_CASE("a request with no name goes to the listener's database, and is refused if that leaves a choice") {
  const FakeUpstream upstream;
  const std::string databases = "databases: {a: {}, b: {}}";
  const Daemon decided(with_databases(upstream.url(), databases, "database: b"));
  write(decided, "/write?sync=true", "m v=1 1");
  CHECK(lines_for(upstream, "b") == Lines{"m v=1 1"});

  const Daemon undecided(with_databases(upstream.url(), databases));
  CHECK(post(undecided, "/write", "m v=1 1").status == 400);
}

TEST_CASE("an unknown name gets 404 in the words that clients look for") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url()}));
  for (const char* target : {"/write?db=other", "/api/v2/write?bucket=other", "/api/v3/write_lp?db=other"}) {
    const Response response = post(daemon, target, "m v=1 1");
    CHECK(response.status == 404);
    CHECK(Json(response.body)["error"].text() == Containing{"database not found"});
  }
  check_nothing_kept(daemon, upstream);
}

TEST_CASE("a named database takes only the retention policy that it is configured with") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .database = "write_opts: {retention_policy: week}"}));
  for (const char* target : {"/write?db=metrics&rp=year", "/api/v2/write?bucket=metrics%2Fyear"}) {
    const Response response = post(daemon, target, "m v=1 1");
    CHECK(response.status == 400);
    CHECK(response.body == Containing{"retention policy"});
  }
  check_nothing_kept(daemon, upstream);

  for (const char* target :
       {"/write?db=metrics&rp=week", "/api/v2/write?bucket=metrics/week", "/api/v2/write?bucket=metrics/"}) {
    write(daemon, target + and_sync, "m v=1 1");
    CHECK(parameter(upstream.requests().back(), "rp") == "week");
  }
}

TEST_CASE("the policy autogen means the plain database, on every API and through the template") {
  const FakeUpstream upstream;
  const Daemon daemon(with_databases(upstream.url(), "databases: {named: {}, '*': {}}"));
  for (const std::string name : {"named", "new"}) {
    for (const std::string& target :
         {"/write?db=" + name + "&rp=autogen&precision=n&consistency=one",
          "/api/v2/write?bucket=" + name + "/autogen", "/api/v3/write_lp?db=" + name + "/autogen"}) {
      write(daemon, target + and_sync, "m v=1 1");
      CHECK(upstream.requests().back().target == "/write?db=" + name + "&precision=ns");
    }
  }
  CHECK(daemon.stats()["databases"].items().size() == 2);
}

TEST_CASE("a spool that version 0.1 made for the policy autogen is still delivered") {
  FakeUpstream upstream({.up = false});
  Daemon daemon(with_databases(upstream.url(), any_database));
  write(daemon, "/write?db=app", "m v=1 1");
  daemon.kill();
  const std::string spool = daemon.path("state/spool/app%2Fautogen");
  std::filesystem::rename(daemon.path("state/spool/app"), spool);
  std::filesystem::remove(spool + "/written-for");
  write_file(spool + "/from-template", "autogen\n");
  upstream.start();
  daemon.start();
  CHECK(upstream.wait_for_requests(1).front().target == "/write?db=app&rp=autogen&precision=ns");
}

TEST_CASE("a request may use the name that its listener's databases share upstream") {
  const FakeUpstream upstream;
  const Daemon daemon(with_databases(
      upstream.url(), "databases: {a: {database: metrics}, b: {database: metrics}}", "database: [a, b]"));
  write(daemon, sync_target, "m v=1 1");
  for (const char* name : {"a", "b"}) CHECK(daemon.database("lines_delivered", name) == 1);
}

TEST_CASE("a template with a name upstream sends every request to that database") {
  const FakeUpstream upstream;
  const Daemon daemon(with_databases(upstream.url(), "databases: {'*': {database: metrics}}"));
  for (const char* name : {"a", "b"}) write(daemon, "/write?db=" + (name + and_sync), "m v=1 1");
  CHECK(lines_for(upstream, "metrics").size() == 2);
}

TEST_CASE("the template makes a database for each new name, with its own settings") {
  const FakeUpstream upstream;
  const Daemon daemon(
      with_databases(upstream.url(), "databases: {named: {}, '*': {write_opts: {unsigned: signed}}}"));
  for (const char* name : {"named", "a", "b"}) write(daemon, "/write?db=" + (name + and_sync), "m v=1u 1");
  CHECK(lines_for(upstream, "named") == Lines{"m v=1u 1"});
  for (const char* name : {"a", "b"}) {
    CHECK(lines_for(upstream, name) == Lines{"m v=1i 1"});
    daemon.wait_for_database("lines_delivered", 1, name);
  }
}

TEST_CASE("the template makes at most max_databases, and none for a request refused unread") {
  const FakeUpstream upstream;
  const Daemon daemon(with_databases(upstream.url(), any_database + "\nmax_databases: 2"));
  CHECK(post(daemon, "/write?db=page", "m v=1 1", {{"Origin", "null"}}).status == 403);
  CHECK(post(daemon, "/write?db=typo&precision=days", "m v=1 1").status == 400);
  write(daemon, "/write?db=a", "m v=1 1");
  write(daemon, "/write?db=b", "m v=1 1");

  const Response response = post(daemon, "/write?db=c", "m v=1 1");
  CHECK(response.status / 100 == 4);
  CHECK(response.body == Containing{"max_databases"});
  write(daemon, "/write?db=a", "m v=2 2");
  CHECK(daemon.stats()["databases"].items().size() == 2);
}

TEST_CASE("the template's spools are found again after a restart, each with its retention policy") {
  FakeUpstream upstream({.up = false});
  Daemon daemon(with_databases(upstream.url(), any_database));
  write(daemon, "/write?db=app", "plain v=1 1");
  write(daemon, "/write?db=app&rp=week", "weekly v=1 1");
  write(daemon, "/api/v2/write?bucket=app/week", "weekly v=2 2");
  daemon.kill();
  upstream.start();
  daemon.start();

  upstream.wait_for_lines(3);
  std::map<std::string, std::string> by_policy;
  for (const Request& request : upstream.requests()) {
    CHECK(parameter(request, "db") == "app");
    by_policy[parameter(request, "rp")] += request.body;
  }
  CHECK(by_policy[""] == "plain v=1 1\n");
  CHECK(by_policy["week"] == "weekly v=1 1\nweekly v=2 2\n");
  CHECK(daemon.database("lines_recovered", "app~1week") == 2);  // "app/week" in a JSON pointer.
  CHECK(daemon.stats()["unclaimed_spools"].dump() == "[]");
}

TEST_CASE("a name from a request stays a name in the spool's path, the upstream's query and the counters") {
  struct Name {
    std::string text;
    std::string in_pointer = text;
    std::string in_label = text;
  };
  const std::vector<Name> names{{"../x", "..~1x"}, {".."}, {"a&b=c"},
                                {"%2F #?+"},       {"é"},  {R"(a"}\)", R"(a"}\)", R"(a\"}\\)"}};
  FakeUpstream upstream({.up = false});
  Daemon daemon(with_databases(upstream.url(), any_database));
  for (const Name& name : names) write(daemon, "/write?db=" + url_encode(name.text), "m v=1 1");
  daemon.kill();
  upstream.start();
  daemon.start();

  upstream.wait_for_lines(names.size());
  const std::string metrics = daemon.admin("GET", "/metrics").body;
  for (const Name& name : names) {
    CAPTURE(name.text);
    CHECK(lines_for(upstream, name.text) == Lines{"m v=1 1"});
    CHECK(metrics == Containing{"{database=\"" + name.in_label + "\"}"});
    daemon.wait_for_database("lines_delivered", 1, name.in_pointer);
  }
  const std::filesystem::directory_iterator spools(daemon.path("state/spool"));
  CHECK(std::distance(begin(spools), end(spools)) == names.size());
  CHECK_FALSE(std::filesystem::exists(daemon.path("state/x")));
}

TEST_CASE("a name that could not be a file's name or a line of the log is refused") {
  const FakeUpstream upstream;
  const Daemon daemon(with_databases(upstream.url(), any_database));
  for (const std::string& name : Lines{"a%00b", "a%0Ab", "%1B%5B2J", "%FF", std::string(300, 'x')}) {
    CAPTURE(name);
    CHECK(post(daemon, "/write?db=" + name, "m v=1 1").status / 100 == 4);
  }
  CHECK(daemon.stats()["databases"].items().empty());
}

}  // namespace
}  // namespace spillway::test
