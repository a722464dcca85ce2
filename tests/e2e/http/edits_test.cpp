#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

std::string with_edits(const std::string& url, const std::string& edits) {
  return with_databases(url, "databases: {metrics: {}, archive: {}}\n" + edits, "database: metrics");
}

TEST_CASE("edits come before routes, and both take lists") {
  const FakeUpstream upstream;
  const Daemon daemon(with_edits(upstream.url(), R"(
tags: {dc: eu}
edits:
  - {measurement: ["http_*", rpc], drop_tags: [request_id, dc]}
  - {measurement: room, cast: {temperature: float}, drop_fields: ["debug_*"]}
routes:
  - {tag: {request_id: "*"}, to: []}
  - {measurement: [room, rpc], tag: {dc: [us, eu]}, to: archive})"));
  write(daemon, sync_target,
        "http_in,host=a,request_id=1 v=1 1\nrpc,request_id=2 v=1 2\nother,request_id=3 v=1 3\n"
        "room debug_a=1,temperature=21i 4\nroom debug_b=1 5\nroom,request_id=4 temperature=\"hot\" 6\n");

  CHECK(lines_for(upstream, "metrics") == Lines{"http_in,host=a v=1 1", "rpc v=1 2"});
  CHECK(lines_for(upstream, "archive") == Lines{"room,dc=eu temperature=21 4"});
  CHECK(daemon.listener("lines_skipped/filtered") == 3);
  CHECK(daemon.stats()["skip_ledger/recent"].dump() == Containing{"an edit left no field"});
}

TEST_CASE("a line that a cast cannot convert is kept unedited, until a better edit lets a replay send it") {
  const FakeUpstream upstream;
  Daemon daemon(with_edits(upstream.url(), "edits: [{drop_tags: id}, {cast: {v: integer}}]"));
  write(daemon, write_target, "m,id=1 v=1.0 1\nm,id=2 v=1.5 2\n");
  CHECK(daemon.listener("lines_skipped/edit_failed") == 1);
  CHECK(daemon.stats()["skip_ledger/recent/0/detail"].text() ==
        "the field \"v\" cannot be cast to integer: it is not a whole number");
  CHECK(dead_lines(daemon) == Lines{"m,id=2 v=1.5 2"});
  CHECK(post(daemon, sync_target, "m v=2.5 3").body == Containing{"cannot be cast"});
  CHECK(daemon.command({"replay", "metrics"}).output == Containing{"kept 2 letters with a value"});

  REQUIRE(daemon.reload(with_edits(upstream.url(), "edits: [{drop_tags: id, cast: {v: string}}]")));
  CHECK(daemon.command({"replay", "metrics"}).exit_code == 0);
  CHECK(upstream.wait_for_lines(3) == Lines{"m v=1i 1", "m v=\"1.5\" 2", "m v=\"2.5\" 3"});
  CHECK(daemon.database("dead_letters/invalid") == 0);
}

TEST_CASE("a faulty edit is refused with its place and cause") {
  for (const auto& [edit, cause] : std::map<std::string, std::string>{
           {"{measurement: m}", "edits[0]: needs drop_tags, drop_fields or cast"},
           {"{measurement: [], drop_tags: a}", "edits[0].measurement: must list at least one pattern"},
           {"{tag: {env: []}, drop_tags: a}", "edits[0].tag.env: cannot be empty"},
           {"{measurement: , drop_tags: a}", "edits[0].measurement: must list at least one pattern"},
           {"{measurement: '', drop_tags: a}", "edits[0].measurement: must list at least one pattern"},
           {"{tag: , drop_tags: a}", "edits[0].tag: cannot be empty"},
           {"{drop_tags: 'a, b'}", "edits[0].drop_tags: holds a comma; write a list"},
           {"{drop_tag: a}", "did you mean drop_tags?"},
           {"{cast: {v: int}}", "edits[0].cast.v: must be one of float, integer, string"},
           {"{cast: {v: }}", "edits[0].cast.v: cannot be empty"},
           {"{cast: [v]}", "edits[0].cast: must be a mapping"}}) {
    const Daemon daemon(Daemon::NotStarted{}, with_edits("http://127.0.0.1:1", "edits: [" + edit + "]"));
    CHECK(daemon.command({"check"}).errors == Containing{cause});
  }
}

TEST_CASE("lint shows each edited line and where it goes, and the line that an edit fails on") {
  const Daemon daemon(Daemon::NotStarted{}, with_edits("http://127.0.0.1:1", R"(
edits: [{drop_tags: id, drop_fields: junk, cast: {v: float}}]
routes: [{measurement: audit, to: [archive, metrics]}, {measurement: debug, to: []}])"));
  write_file(daemon.path("in.lp"),
             "m,id=1 v=1i 1\nm v=2i 2\n\n# note\naudit s=\"a\nb\" 3\ndebug v=1 4\nm v=\"x\" 5\nm junk=1 6\n");
  const Finished lint = daemon.command({"lint", "--dump", daemon.path("in.lp")});
  CHECK(lint.output ==
        "# to metrics\nm v=1 1\nm v=2 2\n# to archive, metrics\naudit s=\"a\nb\" 3\n"
        "# dropped by a route\ndebug v=1 4\n");
  CHECK(lint.errors == Containing{"in.lp:8:1: the field \"v\" cannot be cast to float"});
  CHECK(lint.errors == Containing{"in.lp:9:1: warning: an edit left no field"});
  CHECK(lint.exit_code == 1);
}

TEST_CASE("lint reads times as the listener would, unless it is given a precision") {
  const Daemon daemon(Daemon::NotStarted{},
                      Relay{.url = "http://127.0.0.1:1", .listener = "precision: ms"}.yaml());
  write_file(daemon.path("in.lp"), "m v=1 5\n");
  CHECK(daemon.command({"lint", "--dump", daemon.path("in.lp")}).output == Containing{"m v=1 5000000\n"});
  CHECK(daemon.command({"lint", "--dump", "--precision", "us", daemon.path("in.lp")}).output ==
        Containing{"m v=1 5000\n"});
}

TEST_CASE("a replay can be tried first, and can take only some measurements") {
  FakeUpstream upstream;
  upstream.answer_with(refusing("v=0", {400, R"({"error":"unable to parse"})"}));
  const Daemon daemon(Relay{.url = upstream.url()});
  enqueue(daemon, {"good v=1 1", "cpu v=0 2", "good v=1 3", "cpu_io v=0 4", "disk v=0 5", "good v=1 6"});
  daemon.wait_for_database("dead_letters/lines", 3);
  upstream.heal();

  CHECK(daemon.command({"replay", "metrics", "--match", "cpu*", "--dry-run"}).output ==
        "metrics: would put 2 dead letters back in the queue\nwould keep 1 letter of other measurements\n");
  CHECK(daemon.database("lines_replayed") == 0);
  CHECK(daemon.command({"replay", "metrics", "--match", "cpu*"}).exit_code == 0);
  daemon.wait_for_database("lines_delivered", 5);
  CHECK(dead_lines(daemon) == Lines{"disk v=0 5"});
}

}  // namespace
}  // namespace spillway::test
