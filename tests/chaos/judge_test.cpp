#include "chaos/judge.hpp"

#include <doctest/doctest.h>

#include <chrono>

namespace spillway::test::chaos {
namespace {

constexpr std::size_t tcp = 0;
constexpr std::size_t udp = 2;
constexpr std::size_t lossy = 8;
static_assert(sources[lossy].database == lossy_database);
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
  for (const std::size_t number : {0, 1}) judge.dead_letter("tcp", line(number), Certainty::sure);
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

TEST_CASE_FIXTURE(Hearing, "the judge knows a point whatever the order of its tags") {
  REQUIRE(line(1).substr(0, line(1).find(' ')) != line(8).substr(0, line(8).find(' ')));
  store({8, 1});
  CHECK(findings() == "1 stale");
}

TEST_CASE_FIXTURE(Hearing, "the judge allows lines out of order, if the last value comes last") {
  judge.spooled(sent, 5);
  store({4, 3, 0, 1, 2, 4});
  CHECK(findings().empty());
}

TEST_CASE_FIXTURE(Hearing, "the judge counts a repeated line as one delivered line") {
  store({0, 1, 1});
  judge.counted("tcp", {.delivered = 2});
  judge.counted("tcp", {.delivered = 3});
  CHECK(findings() == "1 false delivered");
}

TEST_CASE_FIXTURE(Hearing, "after a kill a line is delivered again only if it is stored again") {
  store({0, 1});
  judge.counted("tcp", {});
  judge.life_ended(Ending::killed);
  store({0});
  judge.counted("tcp", {.recovered = 2, .delivered = 1});
  judge.counted("tcp", {.recovered = 2, .delivered = 2});
  CHECK(findings() == "1 false delivered");
}

TEST_CASE_FIXTURE(Hearing, "after a stop the lines that were stored but not counted may count unsent") {
  store({0, 1, 2});
  judge.counted("tcp", {.delivered = 1});
  judge.life_ended(Ending::stopped);
  judge.counted("tcp", {.recovered = 9, .delivered = 2});
  judge.counted("tcp", {.recovered = 9, .delivered = 3});
  CHECK(findings() == "1 false delivered");
}

TEST_CASE_FIXTURE(Hearing, "the judge notices a lifetime total that counts a repeated batch twice") {
  store({0, 1});
  judge.life_ended(Ending::killed);
  store({0, 1});
  judge.counted("tcp", {.delivered = 2, .lifetime_delivered = 2});
  judge.counted("tcp", {.delivered = 2, .lifetime_delivered = 4});
  CHECK(findings() == "1 false delivered");
}

TEST_CASE_FIXTURE(Hearing, "the judge allows one rejected line for each that was refused in that life") {
  for (int life = 0; life < 2; ++life) {
    judge.blamed({tcp, 0});
    judge.blamed({tcp, 0});
    judge.counted("tcp", {.rejected = 1});
    judge.counted("tcp", {.rejected = 2});
    judge.life_ended(Ending::killed);
  }
  CHECK(findings() == "2 false rejected");
}

TEST_CASE_FIXTURE(Hearing, "a stored line may only be an unsure letter, and only after a partial write") {
  store({0, 1, 3});
  judge.suspected({tcp, 0});
  judge.suspected({tcp, 1});
  judge.dead_letter("tcp", line(0), Certainty::unsure);
  judge.dead_letter("tcp", line(1), Certainty::sure);
  judge.dead_letter("tcp", line(3), Certainty::unsure);
  CHECK(findings() == "2 slandered");
}

TEST_CASE_FIXTURE(Hearing, "an unsure letter keeps a refused line, and is counted apart") {
  judge.spooled(sent, 1);
  judge.blamed({tcp, 0});
  judge.dead_letter("tcp", line(0), Certainty::unsure);
  judge.letters_counted("tcp", Certainty::unsure, 1);
  judge.letters_counted("tcp", Certainty::sure, 1);
  CHECK(findings() == "1 false letters");
}

TEST_CASE("the judge allows drop_oldest to lose only what it counts as expired") {
  Hearing hearing(lossy);
  hearing.judge.spooled(hearing.sent, 10);
  hearing.store({6, 7, 8, 9});
  hearing.judge.counted(lossy_database, {.received = 10, .delivered = 4, .expired = 4});
  hearing.judge.life_ended(Ending::stopped);
  CHECK(hearing.findings() == "2 lost");
}

TEST_CASE("the judge allows a replica to give up only what the other has stored") {
  constexpr std::size_t paired = sources.size() - 1;
  static_assert(sources[paired].database == paired_database);
  Hearing east(paired);
  Hearing west(paired);
  east.store({0, 1, 2});
  west.judge.spooled(west.sent, 10);
  west.store({4, 6, 7, 8, 9});
  west.judge.counted(paired_database, {.received = 10, .delivered = 5, .expired = 5});
  west.judge.life_ended(Ending::stopped);
  west.judge.compare_with_replica(east.judge);
  CHECK(west.findings() == "2 lost");
}

TEST_CASE("the judge allows for lines that expired between the last reply and a kill") {
  Hearing hearing(lossy);
  hearing.judge.spooled(hearing.sent, 10);
  hearing.judge.counted(lossy_database, {.received = 7, .pending = 7});
  hearing.judge.life_ended(Ending::killed);
  hearing.store({7, 8, 9});
  hearing.judge.counted(lossy_database, {.recovered = 4, .delivered = 3});
  hearing.judge.life_ended(Ending::stopped);
  CHECK(hearing.findings() == "1 lost");
}

}  // namespace
}  // namespace spillway::test::chaos
