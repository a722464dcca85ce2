#include <ranges>
#include <set>

#include "writer/rig.hpp"

namespace spillway::test {
namespace {

const Answer crash{.outcome = Outcome::retryable, .clue = Clue::crash, .status = 500, .message = "oops"};
const Answer unexplained{.outcome = Outcome::permanent, .status = 400, .message = "no"};

// A server that refuses certain lines, in one of the ways that real ones do.
struct Picky : Rig {
  enum class Names { none, first, all };

  void refuse(std::set<LineNumber> numbers, const Answer& refusal, Names names = Names::none) {
    config.flush.batch_size = 5000;
    bad = std::move(numbers);
    server = [this, refusal, names](std::string_view body) {
      Answer answer = refusal;
      std::vector<LineNumber> good;
      const std::vector<std::string_view> lines = split_lines(body);
      for (std::size_t index = 0; index < lines.size(); ++index) {
        const LineNumber number = *to_integer<LineNumber>(lines[index].substr(4, 4));
        if (!bad.contains(number)) {
          good.push_back(number);
        } else if (names == Names::all || (names == Names::first && answer.named.empty())) {
          answer.named.push_back({index, "this one"});
        }
      }
      answer.all_named = names == Names::all;
      if (good.size() == lines.size()) answer = written;
      if (good.size() == lines.size() || answer.rest_written) {
        stored.insert(stored.end(), good.begin(), good.end());
      }
      return answer;
    };
  }

  // Every good line was stored, and its last copy came after the last copy of each earlier line.
  void check_last_values_are_last() const {
    LineNumber expected = added;
    std::set<LineNumber> seen;
    for (const LineNumber number : std::views::reverse(stored)) {
      if (!seen.insert(number).second) continue;
      while (bad.contains(--expected)) {
      }
      REQUIRE(number == expected);
    }
    CHECK(seen.size() == added - bad.size());
  }

  void check_exactly_the_bad_lines_are_dead() {
    check_last_values_are_last();
    std::string expected;
    for (const LineNumber number : bad) expected += line_numbered(number);
    CHECK(dead_lines() == expected);
    CHECK(stats().lines_skipped[Reason::rejected] == bad.size());
    CHECK(stats().lines_delivered == added - bad.size());
  }

  void deliver(std::uint64_t lines) {
    add(lines);
    run_for(10min);
  }

  static Answer partial_write() {
    Answer answer = bad_data;
    answer.rest_written = true;
    return answer;
  }

  std::set<LineNumber> bad;
  std::vector<LineNumber> stored;
};

TEST_CASE_FIXTURE(Picky, "when the server names the lines and wrote the rest, nothing is sent again") {
  refuse({3, 700, 999}, partial_write(), Names::all);
  deliver(1000);
  CHECK(requests.size() == 1);
  check_exactly_the_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "when it names them and wrote nothing, the rest goes once more") {
  refuse({0, 3, 700, 999}, bad_data, Names::all);
  deliver(1000);
  CHECK(requests.size() == 2);
  check_exactly_the_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "when it names none, halving finds three among 5,000 within the budget") {
  refuse({17, 2600, 4999}, partial_write());
  deliver(5000);
  CHECK(requests.size() <= 75);
  check_exactly_the_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky,
                  "past the budget, the lines still under suspicion are all rejected, and marked inexact") {
  std::set<LineNumber> many;
  for (LineNumber number = 0; number < 5000; number += 10) many.insert(number);
  refuse(many, partial_write());
  deliver(5000);
  CHECK(requests.size() <= Delivery::narrowing_budget + 15);
  CHECK_FALSE(reporter.stats().recent.back().exact);
  CHECK(stats().lines_pending == 0);
  check_last_values_are_last();
}

TEST_CASE_FIXTURE(Rig, "a count that covers every line needs no narrowing") {
  answer_with({.outcome = Outcome::permanent, .clue = Clue::bad_data, .rest_written = true, .dropped = 50});
  add(50);
  run_for(0ms);
  CHECK(requests.size() == 1);
  CHECK(dead_lines() == lines_numbered(0, 50));
}

TEST_CASE_FIXTURE(Picky, "a refusal of three single lines from far apart is the set-up's fault") {
  answer_with(unexplained);
  add(100);
  run_for(0ms);
  REQUIRE(requests.size() == 4);
  CHECK(requests[1].body + requests[2].body + requests[3].body ==
        line_numbered(0) + line_numbered(49) + line_numbered(99));
  CHECK(stats().state == WriterState::misconfigured);
  CHECK(stats().lines_pending == 100);
}

TEST_CASE_FIXTURE(Picky, "a web page never costs a line, however few are waiting") {
  answer_with({.outcome = Outcome::permanent, .clue = Clue::web_page, .status = 400});
  deliver(1);
  CHECK(stats().state == WriterState::misconfigured);
  CHECK(stats().lines_pending == 1);
}

TEST_CASE_FIXTURE(Picky, "500s on everything cost no line") {
  answer_with(crash);
  deliver(100);
  CHECK(stats().lines_pending == 100);
  refuse({}, crash);
  run_for(1min);
  check_exactly_the_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "a lone line that draws 500s waits for another to bear witness") {
  refuse({0}, crash);
  deliver(1);
  CHECK(stats().lines_pending == 1);
  deliver(1);
  check_exactly_the_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "a batch in which every line draws 500s takes in later lines as witnesses") {
  refuse({0, 1}, crash);
  deliver(2);
  CHECK(stats().lines_pending == 2);
  deliver(100);
  check_exactly_the_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "a trickle that is refused for no known cause is held from its third line") {
  answer_with(unexplained);
  for (int line = 0; line < 10; ++line) deliver(1);
  CHECK(stats().state == WriterState::misconfigured);
  answer_with(written);
  run_for(1min);
  CHECK(dead_lines() == lines_numbered(0, 2));
  CHECK(accepted == lines_numbered(2, 10));
}

TEST_CASE_FIXTURE(
    Rig, "what is too large is halved, only a 413 rejects a line, and successes grow the size back") {
  config.flush.batch_size = 100;
  std::size_t limit = 10 * line_bytes;
  server = [&](std::string_view body) {
    return body.size() > limit || contains(body, line_numbered(50)) ? Answer{.outcome = Outcome::too_large}
                                                                    : written;
  };
  add(100);
  run_for(0ms);
  CHECK(accepted == lines_numbered(0, 50) + lines_numbered(51, 100));
  CHECK(dead_lines() == line_numbered(50));

  limit = 1_MiB;
  add(2000);
  run_for(0ms);
  add(100);
  run_for(0ms);
  CHECK(requests.back().body.size() == 100 * line_bytes);
}

TEST_CASE_FIXTURE(Rig, "repeated hang-ups on a large body halve it, and reject nothing") {
  config.flush.batch_size = 5000;
  server = [&](std::string_view body) {
    return body.size() > 20_KiB ? Answer{.outcome = Outcome::retryable, .clue = Clue::cut_off} : written;
  };
  add(5000);
  run_for(1min);
  CHECK(requests.at(1).body == requests.at(0).body);
  CHECK(accepted == lines_numbered(0, 5000));
}

TEST_CASE("property: however a server refuses lines, exactly those are dead and the last value is last") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::uint64_t lines = 40 + random() % 200;
    std::set<LineNumber> bad{random() % lines, random() % lines, seed % 3 == 0 ? 0 : lines - 1};
    const Answer refusal = std::array{bad_data, Picky::partial_write(), crash, unexplained}[seed % 4];
    const auto names =
        refusal.clue == Clue::bad_data ? static_cast<Picky::Names>(random() % 3) : Picky::Names::none;

    Picky picky;
    picky.refuse(bad, refusal, names);
    picky.server = [&, answer = picky.server](std::string_view body) {
      return random() % 10 == 0 ? unavailable : answer(body);
    };
    picky.deliver(lines);
    picky.check_exactly_the_bad_lines_are_dead();
  }
}

}  // namespace
}  // namespace spillway::test
