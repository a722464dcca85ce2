#include "e2e/http/client.hpp"

namespace spillway::test {
namespace {

TEST_CASE("the first matching route wins, and without one the request decides") {
  const FakeUpstream upstream;
  const Daemon daemon(with_databases(upstream.url(), R"(
databases: {metrics: {}, prod: {}, archive: {}}
routes:
  - {measurement: "debug_*", to: []}
  - {measurement: audit, tag: {env: prod, dc: "a b"}, to: archive}
  - {tag: {env: prod}, to: [prod, archive]})"));
  const std::string dropped = "debug_gc,env=prod v=1 1";
  const std::string archived = R"(audit,dc=a\ b,env=prod v=1 2)";
  const std::string copied = "audit,dc=c,env=prod v=1 3";
  const Lines unmatched{"debug v=1 4", "m,env=production v=1 5", "m,myenv=prod v=1 6",
                        R"(m,note=x\,env\=prod env="prod" 7)"};
  write(daemon, sync_target, join_lines({dropped, archived, copied}) + join_lines(unmatched));

  CHECK(lines_for(upstream, "metrics") == unmatched);
  CHECK(lines_for(upstream, "prod") == Lines{copied});
  CHECK(lines_for(upstream, "archive") == Lines{archived, copied});
  CHECK(daemon.listener("lines_routed") == 6);
  CHECK(daemon.listener("lines_skipped/filtered") == 1);
}

TEST_CASE("a request whose lines are all dropped on purpose succeeds") {
  const FakeUpstream upstream;
  const Daemon daemon(
      over_http({.url = upstream.url(), .top_level = "routes: [{measurement: '*', to: []}]"}));
  write(daemon, sync_target, "m v=1 1");
  CHECK(daemon.listener("lines_skipped/filtered") == 1);
  CHECK(daemon.database("lines_received") == 0);
}

TEST_CASE("socket lines are routed too, and copies of an untimed line have the same stamp") {
  const FakeUpstream upstream;
  const Daemon daemon(fmt::format(R"(
listeners: [{{listen: "tcp://127.0.0.1:0", database: [a, b]}}]
connections: {{main: {{url: "{}"}}}}
defaults: {{connection: main, flush_interval_ms: 20}}
databases: {{a: {{}}, b: {{}}, c: {{}}}}
routes: [{{measurement: "disk io", to: [c]}}])",
                                  upstream.url()));
  daemon.send("m v=1\ndisk\\ io v=2 2\n");
  upstream.wait_for_lines(3);
  CHECK(lines_for(upstream, "a").size() == 1);
  CHECK(lines_for(upstream, "a") == lines_for(upstream, "b"));
  CHECK(lines_for(upstream, "c") == Lines{"disk\\ io v=2 2"});
}

TEST_CASE("a listener with several databases copies to all, whichever of them a request names") {
  const FakeUpstream upstream;
  const Daemon daemon(with_databases(upstream.url(), "databases: {metrics: {}, copy: {}, other: {}}",
                                     "database: [metrics, copy]"));
  write(daemon, sync_target, "a v=1 1");
  write(daemon, "/write?sync=true", "b v=2 2");
  write(daemon, "/write?db=other&sync=true", "c v=3 3");
  for (const char* name : {"metrics", "copy"}) {
    CHECK(lines_for(upstream, name) == Lines{"a v=1 1", "b v=2 2"});
  }
  CHECK(lines_for(upstream, "other") == Lines{"c v=3 3"});
}

/// Beside `metrics` there is the small `flooded`, and the measurement `m` goes to both.
std::string with_small_copy(const FakeUpstream& upstream, const std::string& when_full) {
  return with_databases(upstream.url(), fmt::format(R"(
databases: {{metrics: {{}}, flooded: {{shutdown_ms: 100, spool: {{max_bytes: 64KiB, when_full: {}}}}}}}
routes: [{{measurement: m, to: [metrics, flooded]}}])",
                                                    when_full));
}

Script failing_flooded(const Answer& failure) {
  return [=](const Request& request) { return parameter(request, "db") == "flooded" ? failure : Answer{}; };
}

TEST_CASE("a flooded database whose server hangs neither delays nor costs the lines of another") {
  FakeUpstream upstream;
  upstream.answer_with(failing_flooded(Answer::hang()));
  const Daemon daemon(with_small_copy(upstream, "block"));
  std::string flood;  // Even when it is packed, this fills the spool.
  for (const std::string& line : wide_lines(120)) flood += "flood_" + line + '\n';
  const Lines trickle(20, "trickle v=1 1");
  for (const std::string& line : trickle) {
    post(daemon, "/write?db=flooded", flood);
    write(daemon, sync_target, line);
  }
  CHECK(post(daemon, "/write?db=flooded", flood).status == 503);
  CHECK(daemon.database("total_retries", "flooded") == 0);  // Its first request still hangs.

  // A write to both is kept by both or by neither.
  CHECK(post(daemon, write_target, "m v=1 1").status == 503);
  CHECK(daemon.database("lines_received") == trickle.size());
  CHECK(lines_for(upstream, "metrics") == trickle);
}

TEST_CASE("a copy with drop_oldest never blocks the original") {
  FakeUpstream upstream;
  upstream.answer_with(failing_flooded({.status = 503}));
  const Daemon daemon(with_small_copy(upstream, "drop_oldest"));
  for (std::size_t i = 0; i < 20; ++i) {
    write(daemon, write_target, join_lines(numbered_lines(1000, i * 1000 + 1)));
  }
  CHECK(upstream.wait_for_lines(20'000) == numbered_lines(20'000));
  wait_until("the copy to drop lines",
             [&] { return daemon.database("lines_skipped/expired", "flooded") > 0; });
}

TEST_CASE("added tags go in sorted position, escaped, and a line's own tag wins") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(),
                                 .listener = "tags: {dc: 'a b,c=d', pod: inner}",
                                 .top_level = "tags: {env: prod, pod: outer}"}));
  write(daemon, write_target,
        join_lines({"m v=1 1", "m,a=1,e=2,z=3 v=1 2", "m,pod=own,env=dev v=1 3", R"(m\,env=x env="s" 4)"}));
  const Lines lines = upstream.wait_for_lines(4);
  CHECK(lines[0] == R"(m,dc=a\ b\,c\=d,env=prod,pod=inner v=1 1)");
  CHECK(lines[1] == R"(m,a=1,dc=a\ b\,c\=d,e=2,env=prod,pod=inner,z=3 v=1 2)");
  CHECK(lines[2] == R"(m,dc=a\ b\,c\=d,pod=own,env=dev v=1 3)");
  CHECK(lines[3] == R"(m\,env=x,dc=a\ b\,c\=d,env=prod,pod=inner env="s" 4)");
}

TEST_CASE("a tag that would swallow what follows it stops the start") {
  const FakeUpstream upstream;
  for (const char* tags : {R"({dir: 'x\'})", R"({'dir\': x})", "{dir: ''}", R"({dir: "a\nb"})"}) {
    CAPTURE(std::string(tags));
    const Daemon daemon(Daemon::NotStarted{},
                        over_http({.url = upstream.url(), .top_level = std::string("tags: ") + tags}).yaml());
    const Finished start = daemon.command();
    CHECK(start.exit_code == 2);
    CHECK(start.errors == Containing{"dir"});
  }
}

TEST_CASE("unsigned: signed rewrites only unsigned fields, and rejects one that is too large") {
  const FakeUpstream upstream;
  const Daemon daemon(over_http({.url = upstream.url(), .database = "write_opts: {unsigned: signed}"}));
  const std::string too_large = "m v=9223372036854775808u 2";
  write(daemon, write_target,
        join_lines({R"(m,t=1u a=1u,s="b=2u,c=3u",4u=5u 1)", too_large, "m v=9223372036854775807u 3"}));
  drain(daemon);
  CHECK(upstream.lines() == Lines{R"(m,t=1u a=1i,s="b=2u,c=3u",4u=5i 1)", "m v=9223372036854775807i 3"});
  CHECK(dead_lines(daemon) == Lines{too_large});
  CHECK(daemon.database("lines_skipped/rejected") == 1);
}

TEST_CASE("however full one database is, a stream that writes only to another goes on") {
  const FakeUpstream up;
  const FakeUpstream down({.up = false});
  const Daemon daemon(fmt::format(R"(
listeners: [{{listen: "unix://${{DIR}}/in.sock", database: metrics}}]
connections: {{up: {{url: "{}"}}, down: {{url: "{}"}}}}
databases: {{metrics: {{connection: down, spool: {{max_bytes: 1MiB}}}}, other: {{connection: up}}}}
routes: [{{measurement: elsewhere, to: [other]}}])",
                                  up.url(), down.url()));
  const Socket steady = daemon.connect();
  steady.send("elsewhere v=1 1\n");
  daemon.wait_for_database("lines_received", 1, "other");
  const std::string text = join_lines(wide_lines(100));
  // How many senders it takes depends on how much the spool has compressed meanwhile.
  std::int64_t received = -1;
  wait_until("the spool to overshoot", [&] {
    const std::int64_t before = std::exchange(received, daemon.database("lines_received"));
    if (received > before) daemon.send(text);
    return std::cmp_greater_equal(daemon.database("spool_bytes"), 5 * mebibyte);
  });

  steady.send("elsewhere v=2 2\n");
  CHECK(up.wait_for_lines(2).back() == "elsewhere v=2 2");
  CHECK(daemon.database("spool_bytes") < 6 * mebibyte);
}

}  // namespace
}  // namespace spillway::test
