#include "admin/diagnosis.hpp"

#include <doctest/doctest.h>

#include "admin/losses.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace spillway {
namespace {

// A daemon with one listener and one database, whose time passes only when it is looked at.
struct Patient {
  std::vector<Problem> after(Millis time) {
    snapshot.uptime += time;
    snapshot.trends = tracker.observe(snapshot);
    return diagnose(snapshot);
  }

  Problem only_problem(Millis time = 1s) {
    const std::vector<Problem> problems = after(time);
    REQUIRE(problems.size() == 1);
    return problems.front();
  }

  static void fail(DatabaseStats& database, WriterState state, int status, std::uint64_t pending = 5210) {
    database.state = state;
    database.lines_pending = pending;
    database.last_error = Failure{.status = status, .message = "private words"};
  }

  Snapshot snapshot{.listeners = {{.listen = "udp://127.0.0.1:8094"}}};
  ListenerStats& listener = snapshot.listeners.front();
  DatabaseStats& metrics = snapshot.databases["metrics"];
  TrendTracker tracker;
};

TEST_CASE_FIXTURE(Patient, "an error that has passed, and lines dropped on purpose, are no problem") {
  fail(metrics, WriterState::sending, 503);
  listener.lines_skipped[Reason::filtered] = 9;
  metrics.lines_skipped[Reason::purged] = 9;
  CHECK(after(1s).empty());
}

TEST_CASE_FIXTURE(Patient, "an outage is a warning, and critical once it has lasted") {
  fail(metrics, WriterState::retrying, 503);
  const Problem problem = only_problem();
  CHECK(problem.severity == Severity::warning);
  CHECK(problem.summary == "metrics cannot deliver 5,210 lines, because the server is down or failing.");
  CHECK(problem.detail == "HTTP 503: private words");
  metrics.oldest_pending_ms = 420'000;
  CHECK(only_problem().severity == Severity::critical);
  CHECK(only_problem().summary.contains("7 minutes"));
}

TEST_CASE_FIXTURE(Patient, "a misconfiguration is told by its cause") {
  const std::map<int, std::string> causes{{0, "TLS"},
                                          {200, "not a database server"},
                                          {401, "credentials"},
                                          {404, "no such database"},
                                          {400, "every write"}};
  for (const auto& [status, words] : causes) {
    fail(metrics, WriterState::misconfigured, status);
    CHECK(only_problem().kind == "misconfigured");
    CHECK(only_problem().summary.contains(words));
  }
}

TEST_CASE_FIXTURE(Patient, "an old backlog is a warning while it grows, and a notice while it drains") {
  metrics.state = WriterState::sending;
  metrics.oldest_pending_ms = 60'000;
  metrics.lines_pending = 100;
  CHECK(after(1h).empty());  // A long flush interval looks like this for a moment.
  metrics.lines_pending = 200;
  CHECK(only_problem(10s).kind == "server_slow");
  metrics.lines_pending = 150;
  CHECK(only_problem(10s).kind == "catching_up");
  metrics.state = WriterState::idle;
  CHECK(after(1s).empty());
}

TEST_CASE_FIXTURE(Patient, "a full spool comes before its cause, and is no problem while lines flow") {
  metrics.spool_bytes = 90;
  metrics.spool_max_bytes = 100;
  metrics.spool_full = true;
  CHECK(after(1s).empty());
  fail(metrics, WriterState::retrying, 0);
  CHECK(after(1s).at(0).kind == "spool_full");
  CHECK(after(1s).at(1).kind == "server_down");
  metrics.spool_full = false;
  CHECK(after(1s).at(0).kind == "spool_filling");
  metrics.spool_error = "No space left on device";
  CHECK(after(1s).at(0).kind == "spool_failing");
  CHECK(after(1s).at(0).detail == metrics.spool_error);
}

TEST_CASE_FIXTURE(Patient, "a loss alarms while it goes on, is then a notice, and is then forgotten") {
  listener.datagrams_dropped_by_kernel = 3;
  CHECK(only_problem().severity == Severity::critical);
  listener.datagrams_dropped_by_kernel = 5;
  CHECK(only_problem(4min).summary == "The kernel dropped 5 datagrams on the way to udp://127.0.0.1:8094.");
  const Problem over = only_problem(2min);
  CHECK(over.severity == Severity::notice);
  CHECK(over.summary.ends_with("That stopped 2 minutes ago."));
  CHECK(after(3min).empty());
  listener.datagrams_dropped_by_kernel = 6;
  CHECK(only_problem().summary.contains(" 1 datagram "));
  listener.datagrams_dropped_by_kernel = 2;  // A reload has made the listener anew.
  CHECK(only_problem().summary.contains(" 2 datagrams "));
}

TEST_CASE_FIXTURE(Patient, "refused lines come with their cause and their cure") {
  metrics.lines_skipped[Reason::rejected] = 1;
  snapshot.ledger.recent = {{.reader = "metrics rejected", .cause = "field type conflict"},
                            {.reader = "other rejected", .cause = "something else"}};
  const Problem problem = only_problem();
  CHECK(problem.summary == "The server refused 1 line for metrics.");
  CHECK(problem.detail == "field type conflict");
  CHECK(problem.advice.contains("`spillway replay metrics`"));
  metrics.lines_replayed = metrics.dead_letters = 1;
  CHECK(after(1s).at(0).kind == "rejected");
  metrics.dead_letters = 0;
  CHECK(after(1s).empty());
}

TEST_CASE_FIXTURE(Patient, "every counter of losses has its words, and every unwanted skip has a counter") {
  listener.lines_skipped.fill(1);
  listener.http_refusals.fill(1);
  listener.connections_refused = listener.tls_handshakes_failed = 1;
  listener.datagrams_dropped_by_kernel = listener.lines_with_suspect_time = 1;
  metrics.lines_skipped.fill(1);
  metrics.dead_letters_evicted = 1;
  const std::vector<Problem> problems = after(1s);
  CHECK(problems.size() == listener_losses().size() + database_losses().size());
  CHECK(std::ranges::is_sorted(problems, std::less(), &Problem::severity));
  for (const std::string_view reason : reason_names) {
    const bool is_wanted = reason == "filtered" || reason == "purged";
    CHECK(std::ranges::count(problems, reason, &Problem::kind) == (is_wanted ? 0 : 1));
  }
}

TEST_CASE_FIXTURE(Patient, "what is left to do stays until it is done") {
  metrics.dead_letters_unsure = 2;
  snapshot.unclaimed_spools = {"old"};
  snapshot.reload.last_error = Failure{.message = "line 3: unknown key"};
  const std::vector<Problem> problems = after(24h);
  REQUIRE(problems.size() == 3);
  CHECK(problems[0].detail == "line 3: unknown key");
  CHECK(problems[0].databases.empty());
  CHECK(problems[1].subject == "old");
  CHECK(problems[2].summary == "spillway keeps 2 dead letters for metrics.");
}

TEST_CASE_FIXTURE(Patient, "a thousand databases with one trouble are one problem") {
  for (int index = 1; index <= 1000; ++index) {
    fail(snapshot.databases["db" + std::to_string(index)], WriterState::retrying, 0, index);
  }
  const Problem problem = only_problem();
  CHECK(problem.summary.starts_with("1,000 databases cannot deliver 500,500 lines,"));
  CHECK(problem.databases.size() == 1000);
  CHECK(problem.databases.front() == "db1000");
}

TEST_CASE_FIXTURE(Patient, "a name that a shell would act on stays out of the advice") {
  snapshot.databases["a; reboot {0}"].dead_letters = 1;
  CHECK(only_problem().summary.contains("a; reboot {0}"));
  CHECK(only_problem().advice.contains("`spillway replay DATABASE`"));
}

TEST_CASE_FIXTURE(Patient, "an untrusted caller learns of each problem, but gets nobody's words") {
  fail(metrics, WriterState::misconfigured, 401);
  metrics.spool_error = "private words";
  listener.lines_skipped[Reason::invalid] = 1;
  snapshot.ledger.recent = {{.reader = listener.listen + " invalid", .cause = "private words"}};
  snapshot.reload.last_error = Failure{.message = "private words"};
  for (const Problem& problem : after(1s)) CHECK(problem.detail.contains("private"));
  CHECK(parse_leniently(stats_json(snapshot, false))["problems"].size() == 4);
  CHECK_FALSE(stats_json(snapshot, false).contains("private"));
}

}  // namespace
}  // namespace spillway
