#include "ledger/skip_ledger.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <span>

#include "ledger/reporter.hpp"

namespace spillway::test {
namespace {

using Verdict = SkipLedger::Verdict;
constexpr Verdict duplicate{Verdict::Kind::duplicate};
constexpr Verdict count{Verdict::Kind::count};
constexpr Verdict log(std::uint64_t held) {
  return {Verdict::Kind::log, held};
}
constexpr Instant start{};

TEST_CASE("an unknown reader logs, and its next skips are only counted") {
  SkipLedger ledger(10, 1min);
  CHECK(ledger.observe(1, "a", start) == log(0));
  CHECK(ledger.observe(2, "a", start) == count);
  CHECK(ledger.observe(3, "b", start) == log(0));
  CHECK(ledger.size() == 3);
}

TEST_CASE("a reader logs again at exactly one window, says what it held, and starts over") {
  SkipLedger ledger(10, 1min);
  ledger.observe(1, "a", start);
  CHECK(ledger.observe(2, "a", start + 1s) == count);
  CHECK(ledger.observe(3, "a", start + 1min - 1ns) == count);
  CHECK(ledger.observe(4, "a", start + 1min) == log(2));
  CHECK(ledger.observe(5, "a", start + 2min - 1ns) == count);
  CHECK(ledger.observe(6, "a", start + 2min) == log(1));
}

TEST_CASE("a duplicate changes neither the order nor the held count") {
  SkipLedger ledger(2, 1min);
  ledger.observe(1, "a", start);
  ledger.observe(2, "b", start);
  CHECK(ledger.observe(1, "a", start + 1h) == duplicate);
  CHECK(ledger.observe(3, "a", start + 1h) == log(0));
  CHECK(ledger.observe(2, "b", start + 1h) == duplicate);
}

TEST_CASE("a forgotten skip is new when it returns") {
  SkipLedger ledger(2, 1min);
  for (const SkipLedger::Key key : {1, 2, 3}) ledger.observe(key, "a", start);
  CHECK(ledger.size() == 2);
  CHECK(ledger.observe(1, "a", start) == count);
}

TEST_CASE("the first reader is forgotten first, even if it has logged since") {
  SkipLedger ledger(2, 1min);
  ledger.observe(1, "a", start);
  ledger.observe(2, "b", start + 1min);
  CHECK(ledger.observe(3, "a", start + 1min) == log(0));
  ledger.observe(4, "c", start + 1min);
  CHECK(ledger.observe(5, "b", start + 1min) == count);
  CHECK(ledger.observe(6, "a", start + 1min) == log(0));
}

TEST_CASE("max is at least 1, and a window of 0 logs every new skip") {
  SkipLedger ledger(0, 0ms);
  CHECK(ledger.observe(1, "a", start) == log(0));
  CHECK(ledger.observe(1, "a", start) == duplicate);
  CHECK(ledger.observe(2, "a", start) == log(0));
}

// Remembers everything, and works each verdict out from the history.
class NaiveLedger {
 public:
  NaiveLedger(std::size_t max, Millis window) : max_(max), window_(window) {}

  Verdict observe(SkipLedger::Key key, const std::string& reader, Instant now) {
    if (is_among_last(keys_, key)) return duplicate;
    keys_.push_back(key);
    Verdict verdict = log(0);
    if (is_among_last(readers_, reader)) {
      auto event = history_.rbegin();
      for (; event->reader != reader || !event->logged; ++event) {
        verdict.held += event->reader == reader ? 1 : 0;
      }
      if (now - event->time < window_) verdict = count;
    } else {
      readers_.push_back(reader);
    }
    history_.push_back({reader, now, verdict != count});
    return verdict;
  }

 private:
  struct Event {
    std::string reader;
    Instant time;
    bool logged;
  };

  template <class Value>
  bool is_among_last(const std::vector<Value>& all, const Value& value) const {
    return std::ranges::contains(std::span(all).last(std::min(all.size(), max_)), value);
  }

  std::size_t max_;
  Millis window_;
  std::vector<SkipLedger::Key> keys_;
  std::vector<std::string> readers_;
  std::vector<Event> history_;
};

TEST_CASE("property: the ledger agrees with a naive model") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::size_t max = 1 + random() % 8;
    const Millis window(random() % 20);
    SkipLedger ledger(max, window);
    NaiveLedger model(max, window);
    Instant now = start;
    for (int step = 0; step < 300; ++step) {
      now += Millis(random() % 3);
      const SkipLedger::Key key = random() % 16;
      const std::string reader = std::to_string(random() % 6);
      REQUIRE(ledger.observe(key, reader, now) == model.observe(key, reader, now));
      REQUIRE(ledger.size() <= max);
    }
  }
}

TEST_CASE("the reporter tells skips apart by reader, reason and data, and counts sightings") {
  Reporter reporter(100, 1h);
  const Reporter::Channel udp(reporter, "udp");
  for (int again = 0; again < 3; ++again) udp.report({.detail = "no value", .column = 5, .sample = "m v="});
  udp.report({.reason = Reason::truncated, .sample = "m v="});
  const Reporter::Channel database(reporter, "db");
  for (const std::uint64_t first : {0, 9, 9}) {
    database.report({.reason = Reason::expired, .discriminator = first});
  }

  const LedgerStats stats = reporter.stats();
  CHECK(stats.counted == 4);
  CHECK(stats.duplicates == 3);
  CHECK(stats.recent.at(0).reader == "udp invalid");
  CHECK(stats.recent.at(0).detail() == "column 5: no value");
  CHECK(stats.recent.at(0).sightings == 3);
}

TEST_CASE(
    "a summary falls due only for what was not logged, once for each reader, and outlives its channel") {
  Reporter reporter(100, 1h);
  int wakes = 0;
  reporter.on_earlier_summary([&] { ++wakes; });
  {
    const Reporter::Channel channel(reporter, "db");
    channel.report({.sample = "first"});
    channel.report_lost_letters(5, "evicted");
    CHECK_FALSE(reporter.log_summaries(Clock::now()));
    for (const char* sample : {"first", "second", "first"}) channel.report({.sample = sample});
  }
  CHECK(wakes == 1);
  const std::optional<Instant> due = reporter.log_summaries(Clock::now());
  REQUIRE(due);
  CHECK(*due <= Clock::now() + 1h);
  CHECK(reporter.log_summaries(*due - 1ms) == due);
  CHECK_FALSE(reporter.log_summaries(*due));
}

TEST_CASE("the reporter keeps the last 32 skips, with samples cut to 256 bytes on a whole character") {
  Reporter reporter(100, 1h);
  const Reporter::Channel channel(reporter, "tcp");
  for (int number = 100; number < 140; ++number) {
    channel.report({.sample = std::to_string(number) + std::string(252, 'x') + "é and more"});
  }
  const LedgerStats stats = reporter.stats();
  REQUIRE(stats.recent.size() == 32);
  CHECK(stats.recent.front().sample == "108" + std::string(252, 'x'));
}

}  // namespace
}  // namespace spillway::test
