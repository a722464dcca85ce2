#include "ingest/appender.hpp"

#include <doctest/doctest.h>

#include <deque>

#include "support/files.hpp"

namespace spillway {
namespace {

// An append thread that works only when it is told to, as if its disk stalled in between.
struct HeldThread final : Executor {
  void post(std::function<void()> task) override { tasks.push_back(std::move(task)); }
  std::deque<std::function<void()>> tasks;
};

Database& only(const DatabaseLease& lease) {
  return *lease->replicas().at(0);
}

struct Appending {
  Appending() { state.lock(); }

  DatabaseLease open(const std::string& name, SpoolConfig spool = {.sync_before_ack = false}) {
    const auto database = std::make_shared<Database>(DatabaseConfig{.name = name, .spool = spool},
                                                     DatabaseContext{state, reporter, threads}, [] {});
    return std::make_shared<Destination>(name, Destination::Replicas{database});
  }

  void submit(const std::vector<DatabaseLease>& databases, std::size_t lines,
              SpoolWrite::Caller caller = nullptr) {
    const auto records = appender.pool().take(RecordBuffer::usual_record_bytes);
    while (records->lines() < lines) records->add_line("m v=1 1\n");
    SpoolWrite write{.counts = {{counters, {.routed = lines}}}};
    for (const DatabaseLease& database : databases) write.parts.push_back({database, records});
    if (caller) write.callers.push_back(std::move(caller));
    appender.submit(std::move(write));
  }

  void turn_until(const std::function<bool()>& condition) {
    while (!condition()) threads.ingest.run_one();
  }
  void hand_over() {
    turn_until([&] { return !append_thread.tasks.empty(); });
  }
  void store_all() {
    while (appender.is_busy()) {
      if (append_thread.tasks.empty()) {
        threads.ingest.run_one();
      } else {
        append_thread.tasks.front()();
        append_thread.tasks.pop_front();
        ++jobs;
      }
    }
  }

  // A file where its directory should be makes a spool refuse every write.
  void break_spool(const std::string& name) const {
    std::filesystem::remove_all(state.spool_of(name));
    test::write_file(state.spool_of(name), "");
  }

  test::TempDirectory directory;
  StateDirectory state{directory.path()};
  Reporter reporter{100, 1min};
  Threads threads;
  HeldThread append_thread;
  int jobs = 0;
  std::shared_ptr<ListenerCounters> counters = std::make_shared<ListenerCounters>("test", reporter);
  Appender appender{threads.ingest, append_thread, {[] {}, [](const Destination& /*database*/) {}}};
};

TEST_CASE_FIXTURE(Appending, "what gathers during one job becomes the next, and counts once it is stored") {
  const DatabaseLease database = open("a");
  submit({database}, 1);
  hand_over();
  int answers = 0;
  for (int request = 0; request < 50; ++request) {
    submit({database}, 2, [&](const SpoolWrite::Outcome& outcome) { answers += outcome.refusal ? 0 : 1; });
  }
  CHECK(counters->stats().lines_received == 0);
  CHECK(appender.is_appending_to(only(database)));

  store_all();
  CHECK(jobs == 2);
  CHECK(answers == 50);
  CHECK(counters->stats().lines_received == 101);
  CHECK(only(database).stats().lines_pending == 101);
  CHECK_FALSE(appender.is_appending_to(only(database)));
}

TEST_CASE_FIXTURE(Appending, "lines for a memory-only database do not wait for the append thread") {
  const DatabaseLease database = open("a", SpoolConfig::memory_only());
  bool answered = false;
  submit({database}, 3, [&](const SpoolWrite::Outcome& /*outcome*/) { answered = true; });
  CHECK(answered);
  CHECK(only(database).stats().lines_pending == 3);
  CHECK_FALSE(appender.is_busy());
}

TEST_CASE_FIXTURE(Appending, "behind a stalled disk, streams wait long before datagrams are shed") {
  const DatabaseLease database = open("a");
  submit({database}, 1);
  hand_over();
  submit({database}, 40'000);
  CHECK(appender.streams_must_wait());
  CHECK_FALSE(appender.is_overflowing());
  CHECK_FALSE(appender.requests_must_wait());
  submit({database}, 1'100'000);
  CHECK(appender.is_overflowing());
  store_all();
  CHECK_FALSE(appender.streams_must_wait());
}

TEST_CASE_FIXTURE(Appending, "lines on their way count against a queue's room") {
  const DatabaseLease database = open("a", {.max_bytes = 64_KiB});
  submit({database}, 10'000);
  CHECK_FALSE(only(database).queue().is_full());
  CHECK(appender.is_full(*database));
  store_all();
}

TEST_CASE_FIXTURE(Appending, "a request that one spool refuses reaches no other") {
  const std::vector databases{open("memory", SpoolConfig::memory_only()), open("good"), open("broken")};
  break_spool("broken");
  std::error_code refusal;
  submit(databases, 5, [&](const SpoolWrite::Outcome& outcome) { refusal = outcome.refusal; });
  store_all();
  CHECK(refusal);
  for (const DatabaseLease& database : databases) CHECK(only(database).stats().lines_received == 0);
  CHECK(counters->stats().lines_received == 0);
}

TEST_CASE_FIXTURE(Appending, "lines from a socket wait out a spool that refuses, and hold up no other") {
  const DatabaseLease good = open("good");
  const DatabaseLease broken = open("broken");
  break_spool("broken");
  submit({broken}, 5);
  submit({good}, 7);
  store_all();
  CHECK(only(good).stats().lines_pending == 7);
  CHECK(appender.is_full(*broken));
  CHECK_FALSE(appender.report_lost_lines());

  std::filesystem::remove(state.spool_of("broken"));
  hand_over();
  store_all();
  CHECK(only(broken).stats().lines_pending == 5);
  CHECK_FALSE(appender.is_full(*broken));
  CHECK(appender.report_lost_lines());
}

}  // namespace
}  // namespace spillway
