#include "chaos/judge.hpp"

#include <doctest/doctest.h>

#include <chrono>

namespace spillway::test::chaos {
namespace {

constexpr std::size_t tcp = 0;
constexpr std::size_t udp = 2;
constexpr std::size_t untimed = 5;

/// Ten lines were sent, of which 1, 2, 4 and 8 are values of one point.
struct Hearing {
  explicit Hearing(std::size_t source = tcp) : sent(judge.issue(source, 10)) {}

  std::string line(std::size_t number) const { return line_text({sent.source, number}); }
  std::string stamped(std::chrono::seconds offset = {}) const {
    const std::chrono::nanoseconds time = (std::chrono::system_clock::now() + offset).time_since_epoch();
    return line(untimed) + ' ' + std::to_string(time.count());
  }
  void store(const std::string& text) { judge.offered(sources[sent.source].database, text, true); }
  void store(std::initializer_list<std::size_t> numbers) {
    for (const std::size_t number : numbers) store(line(number));
  }
  std::string findings() {
    std::string text;
    for (const auto& [offence, finding] : judge.conclude().findings) {
      text += std::to_string(finding.count) + ' ' + offence_names.at(static_cast<std::size_t>(offence));
    }
    return text;
  }

  Judge judge;
  Stretch sent;
};

TEST_CASE_FIXTURE(Hearing, "the judge allows repeats in order, and the loss of what nobody vouched for") {
  judge.spooled(sent, 3);
  store({0, 1, 2, 1, 2, 3});
  CHECK(findings().empty());
}

TEST_CASE_FIXTURE(Hearing, "the judge misses a line that the counters vouched for") {
  judge.spooled(sent, 4);
  store({0, 1});
  CHECK(findings() == "2 lost");
}

TEST_CASE_FIXTURE(Hearing, "the judge misses a line of a stream when a later one arrived") {
  judge.spooled(sent, 0);
  store({0, 3});
  CHECK(findings() == "2 lost");
}

TEST_CASE("the judge allows gaps in UDP, but not fewer lines than were spooled") {
  Hearing hearing(udp);
  hearing.judge.spooled(hearing.sent, 3);
  hearing.store({0, 9});
  CHECK(hearing.findings() == "1 lost");
}

TEST_CASE_FIXTURE(Hearing, "the judge accepts a dead letter only if the upstream refused it") {
  judge.spooled(sent, 2);
  judge.blamed({tcp, 0});
  for (const std::size_t number : {0, 1}) judge.dead_letter("tcp", line(number));
  CHECK(findings() == "1 discarded");
}

TEST_CASE_FIXTURE(Hearing, "the judge notices an old value that overwrote a newer one") {
  store({1, 2, 1});
  CHECK(findings() == "1 stale");
}

TEST_CASE_FIXTURE(Hearing, "the judge notices a line that was cut short or left unstamped") {
  store(line(3).substr(0, line(3).size() - 1));
  store(line(untimed));
  CHECK(findings() == "2 altered");
}

TEST_CASE_FIXTURE(Hearing, "the judge notices lines that were never sent, misdirected or turned away") {
  store("m v=1 1");
  store({11});
  judge.offered("unix", line(1), true);
  judge.turned_away({tcp, 3, 1});
  store({3});
  CHECK(findings() == "4 invented");
}

TEST_CASE_FIXTURE(Hearing, "the judge notices a stamp that changed") {
  store(stamped());
  store(stamped(std::chrono::seconds(1)));
  CHECK(findings() == "1 restamped");
}

TEST_CASE_FIXTURE(Hearing, "the judge notices a stamp that is no time of arrival") {
  store(stamped(std::chrono::hours(-1)));
  CHECK(findings() == "1 misstamped");
}

}  // namespace
}  // namespace spillway::test::chaos
