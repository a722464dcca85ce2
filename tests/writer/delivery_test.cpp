#include "writer/delivery.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <map>
#include <random>
#include <set>

#include "base/text.hpp"
#include "protocol/clean_lines.hpp"

namespace spillway::test {
namespace {

using Step = Delivery::Step;

const Answer crash{.outcome = Outcome::crashed, .status = 500, .message = "oops"};
const Answer unexplained{.outcome = Outcome::unexplained, .status = 400, .message = "no"};
const Answer nothing_stored{.outcome = Outcome::refused, .status = 400, .message = "bad"};
const Answer partial_write{
    .outcome = Outcome::refused, .status = 400, .complaint = {.rest_was_stored = true}};

// One batch after another, and a server that refuses the lines that say "bad" in one of the ways that real
// servers do.
struct Picky {
  // Every line is a value for one of a few points, so any mistake in the order shows.
  void add(std::size_t count, const std::function<bool(std::size_t)>& is_bad) {
    for (; count > 0; --count) {
      const std::size_t number = lines.size();
      lines.push_back(fmt::format("m,s={} n={}i{} 1\n", number % 7, number, is_bad(number) ? ",bad=1" : ""));
    }
  }

  Answer serve(std::string_view body) {
    if (std::optional<Answer> failure = fault(body)) return *failure;
    Answer answer = refusal;
    const std::vector<std::string_view> sent = split_lines(body);
    std::uint64_t bad = 0;
    for (std::size_t index = 0; index < sent.size(); ++index) {
      if (!sent[index].contains("bad")) continue;
      if (++bad <= most_named) answer.complaint.named.push_back({index, "this one"});
    }
    if (bad > 0 && counts) answer.complaint.count = bad;
    for (const std::string_view line : sent) {
      if (line.contains("bad") || (bad > 0 && !answer.complaint.rest_was_stored)) continue;
      stored.emplace(line);
      values[Point(line).hash()] = line;
    }
    if (bad > 0) explain(answer, sent);
    return bad == 0 ? Answer{} : answer;
  }

  // Delivers all that is not settled as one batch, unless it has to wait more than `waits` times.
  Step deliver(int waits = 1000) {
    BatchText batch{settled, lines.size()};
    for (LineNumber line = batch.first; line < batch.end; ++line) batch.text.append(lines[line]);
    BatchLines text(batch);
    Delivery delivery(LineSet({batch.first, batch.end}), knowledge);
    for (;;) {
      if (delivery.request(text).empty()) delivery.set_newest_line(lines.back());
      requests.emplace_back(delivery.request(text));
      REQUIRE(requests.size() < 5000);
      const Step step = delivery.answered(serve(requests.back()), 1ms, text);
      if (step == Step::send) continue;
      settle(delivery.take_settlement(batch.end));
      if (step == Step::done || --waits < 0) return step;
    }
  }

  void settle(const Settlement& settlement) {
    REQUIRE(settlement.end >= settled);
    for (const Refusal& refused : settlement.refusals) {
      REQUIRE(refused.lines.front() >= settled);
      REQUIRE(refused.lines.back() < settlement.end);
      rejected += refused.count();
      for (const LineNumber line : refused.lines.numbers()) {
        (refused.unsure_count ? unsure : dead).insert(line);
      }
    }
    settled = settlement.end;
  }

  void check_account() {
    REQUIRE(settled == lines.size());
    CHECK(rejected == lines.size() - stored.size());
    std::map<std::uint64_t, std::string> newest;
    for (LineNumber line = 0; line < lines.size(); ++line) {
      const bool is_stored = stored.contains(lines[line]);
      if (is_stored) newest[Point(lines[line]).hash()] = lines[line];
      if (!unsure.contains(line) && is_stored == dead.contains(line)) FAIL("wrong verdict on ", lines[line]);
    }
    CHECK(values == newest);
  }

  void check_that_only_bad_lines_are_dead() {
    check_account();
    CHECK(unsure.empty());
    CHECK(std::ranges::all_of(dead, [&](LineNumber line) { return lines[line].contains("bad"); }));
  }

  Answer refusal = nothing_stored;
  std::size_t most_named = 0;
  bool counts = false;
  std::function<void(Answer&, const std::vector<std::string_view>&)> explain = [](auto&, auto&) {};
  std::function<std::optional<Answer>(std::string_view)> fault = [](auto) { return std::nullopt; };

  std::vector<std::string> lines;
  std::vector<std::string> requests;
  std::set<std::string> stored;
  std::map<std::uint64_t, std::string> values;

  ServerKnowledge knowledge;
  LineNumber settled = 0;
  std::uint64_t rejected = 0;
  std::set<LineNumber> dead;
  std::set<LineNumber> unsure;
};

auto one_in(std::size_t count) {
  return [count](std::size_t number) { return number % count == count / 2; };
}
bool none(std::size_t /*number*/) {
  return false;
}

// As InfluxDB 1 does: it stores the rest, and gives a number.
struct Counting : Picky {
  Counting() {
    refusal = partial_write;
    counts = true;
  }

  void add_lines(std::size_t count, const std::function<std::string(std::size_t, bool)>& make) {
    for (; count > 0; --count) lines.push_back(make(lines.size(), one_in(100)(lines.size())) + '\n');
  }
};

TEST_CASE_FIXTURE(Picky, "named lines are rejected, and the rest goes once more") {
  SUBCASE("if the rest was stored") {
    refusal = partial_write;
  }
  SUBCASE("if nothing was stored") {}
  most_named = 100;
  add(1000, one_in(100));
  deliver();
  CHECK(requests.size() == 2);
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "a list that is cut short is followed to its end") {
  refusal = partial_write;
  most_named = 100;
  add(1000, one_in(4));
  deliver();
  CHECK(requests.size() == 4);
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Counting, "halving finds three unnamed lines among 5,000") {
  add(5000, one_in(1700));
  deliver();
  CHECK(requests.size() <= 75);
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Counting, "many unnamed lines are counted by the server's number, and kept as unsure") {
  add(5000, one_in(10));
  deliver();
  CHECK(requests.size() == 1);
  CHECK(unsure.size() == 5000);
  check_account();
}

TEST_CASE_FIXTURE(Counting, "a number that covers one shard is asked for each") {
  add_lines(3000, [](std::size_t n, bool bad) {
    return fmt::format("m n={}i{} {}", n, bad || n % 7 == 0 ? ",bad=1" : "", n % 3 * 3'600'000'000'000);
  });
  explain = [](Answer& answer, const auto& sent) {
    const auto is_bad = [](std::string_view line) { return line.contains("bad"); };
    answer.complaint.count =
        std::ranges::count_if(sent, [&, shard = Point(*std::ranges::find_if(sent, is_bad)).time()](
                                        auto line) { return is_bad(line) && Point(line).time() == shard; });
  };
  deliver();
  CHECK(requests.size() == 5);
  check_account();
}

TEST_CASE_FIXTURE(Counting, "a number that covers every line rejects them all at once") {
  add(50, one_in(1));
  deliver();
  CHECK(requests.size() == 1);
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Counting, "words that point to lines cost one more request") {
  SUBCASE("beyond retention") {
    refusal.complaint.cause = TooOld{};
    add_lines(5000, [](std::size_t n, bool bad) {
      return fmt::format("m {}=1 {}", bad ? "bad" : "v", bad ? n : n + 9000);
    });
  }
  SUBCASE("too many series") {
    refusal.complaint.cause = TooManySeries{};
    add_lines(5000, [](std::size_t n, bool bad) {
      return fmt::format("m,s={} {}=1 {}", bad ? n : n % 9, bad ? "bad" : "v", n);
    });
  }
  SUBCASE("too many values of a tag") {
    refusal.complaint.cause = TooManySeries{"id"};
    add_lines(5000, [](std::size_t n, bool bad) {
      return fmt::format("m,id={},s={} {}=1 1", bad ? n : n % 9, n, bad ? "bad" : "v");
    });
  }
  SUBCASE("a measurement in words that are not understood") {
    refusal.message = "partial write: quota exceeded for \"bad\"";
    add_lines(5000, [](std::size_t n, bool bad) { return fmt::format("{} v=1 {}", bad ? "bad" : "m", n); });
  }
  deliver();
  CHECK(requests.size() == 2);
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Counting, "conflicts in 20 measurements are named one at a time, and then remembered") {
  const auto make = [](std::size_t n, bool bad) {
    return bad ? fmt::format("m{0} f{0}=1,bad=1 {1}", n / 100 % 20, n)
               : fmt::format("m{0} f{0}=1i {1}", n % 20, n);
  };
  explain = [](Answer& answer, const auto& sent) {
    const std::string name(
        Point(*std::ranges::find_if(sent, [](auto line) { return line.contains("bad"); })).measurement());
    answer.complaint.cause = TypeConflict{name, 'f' + name.substr(1), ColumnType::floating};
  };
  add_lines(2000, make);
  deliver();
  CHECK(requests.size() == 21);
  add_lines(2000, make);
  deliver();
  CHECK(requests.size() == 23);
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Counting, "a line that fits the words but was stored is not rejected, nor left on top") {
  refusal.complaint.cause = TypeConflict{"m", "v", ColumnType::floating};
  lines = {"m v=1,w=1i 1\n", "m v=2,bad=1 2\n", "m w=2i 1\n"};
  deliver();
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "a conflict that names no measurement is placed by trying") {
  refusal.complaint.cause = TypeConflict{"", "v", ColumnType::floating};
  for (int n = 0; n < 1000; ++n) {
    lines.push_back(fmt::format("{} {}\n",
                                n % 100 == 7 ? "a v=1,bad=1"
                                : n % 2 == 0 ? "a v=1i"
                                             : "b v=1",
                                n));
  }
  deliver();
  CHECK(requests.size() == 3);
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "when nothing is stored or named, the search goes on while it gets lines through") {
  add(3000, one_in(100));
  deliver();
  CHECK(requests.size() < 500);
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "a search that gets nothing through ends, and spares most of what follows") {
  add(2000, one_in(1));
  add(2000, none);
  deliver();
  CHECK(requests.size() < 150);
  CHECK(stored.size() >= 1750);
  check_account();
}

TEST_CASE_FIXTURE(Picky, "a doubtful answer to everything costs no line, however the lines come") {
  Answer always = unexplained;
  SUBCASE("4xx") {}
  SUBCASE("5xx") {
    always = crash;
  }
  add(3, none);
  deliver();
  fault = [&](auto) { return always; };
  for (const std::size_t count : {1, 1, 100}) {
    add(count, none);
    CHECK(deliver(20) == (always.status == 400 ? Step::misconfigured : Step::retry_later));
  }
  CHECK(settled == 3);
  fault = [](auto) { return std::nullopt; };
  deliver();
  CHECK(rejected == 0);
  check_account();
}

TEST_CASE_FIXTURE(Picky, "a lone doubtful line waits until a good one shows that the server works") {
  SUBCASE("4xx") {
    refusal = unexplained;
  }
  SUBCASE("5xx") {
    refusal = crash;
  }
  add(1, one_in(1));
  CHECK(deliver(20) != Step::done);
  add(1, none);
  deliver();
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "a balancer with one broken node of two costs no line") {
  fault = [&](auto) { return requests.size() % 2 == 1 ? std::optional(unexplained) : std::nullopt; };
  for (const std::size_t count : {1, 1, 1, 30, 1}) {
    add(count, none);
    deliver();
  }
  CHECK(rejected == 0);
  check_account();
}

TEST_CASE_FIXTURE(Picky, "a line that makes the server hang up does not block the queue") {
  refusal = {.outcome = Outcome::overloaded};
  add(1000, one_in(1000));
  deliver(40);
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "a server that answers 500 to everything gets one request for each wait") {
  fault = [](auto) { return crash; };
  add(10, none);
  deliver(19);
  CHECK(requests.size() == 20);
}

TEST_CASE_FIXTURE(Counting, "the double copy after a series limit is cut to the server's size too") {
  refusal.complaint.cause = TooManySeries{};
  add_lines(1000,
            [](std::size_t n, bool) { return fmt::format("m {}=1 {:04}", n % 10 == 0 ? "bad" : "foo", n); });
  fault = [](std::string_view body) {
    return body.size() > 20'000 ? std::optional(Answer{Outcome::too_large}) : std::nullopt;
  };
  deliver();
  check_account();
}

TEST_CASE_FIXTURE(Picky, "a 500 that says too large rejects a line only if other lines get through") {
  const Answer too_large{Outcome::too_large, 500, "max request size (1 bytes) exceeded"};
  fault = [&](auto) { return Answer(too_large); };
  add(20, one_in(20));
  CHECK(deliver(20) == Step::retry_later);
  CHECK(rejected == 0);

  fault = [&](std::string_view body) {
    return body.contains("bad") ? std::optional(too_large) : std::nullopt;
  };
  deliver();
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(Picky, "a control that has gone bad does not block the queue") {
  refusal = unexplained;
  add(100, [](std::size_t number) { return number == 0 || number == 99; });
  knowledge.good_line = "m bad=1 0\n";
  CHECK(deliver(10) == Step::done);
  check_that_only_bad_lines_are_dead();
}

TEST_CASE_FIXTURE(
    Picky, "what is too large is halved, only a 413 rejects a line, and successes grow the size back") {
  std::size_t limit = 200;
  fault = [&](std::string_view body) {
    return body.size() > limit || body.contains("bad") ? std::optional(Answer{Outcome::too_large})
                                                       : std::nullopt;
  };
  add(100, one_in(100));
  deliver();
  check_that_only_bad_lines_are_dead();

  limit = 1_MiB;
  add(2000, none);
  deliver();
  const std::size_t before = requests.size();
  add(100, none);
  deliver();
  CHECK(requests.size() == before + 1);
}

TEST_CASE_FIXTURE(Picky, "a request that keeps overloading the server is made smaller, and rejects nothing") {
  fault = [](std::string_view body) {
    return body.size() > 20_KiB ? std::optional(Answer{Outcome::overloaded}) : std::nullopt;
  };
  add(5000, none);
  deliver();
  CHECK(requests.at(2) == requests.at(0));
  CHECK(rejected == 0);
  check_account();
}

TEST_CASE("property: however a server refuses lines, the account is true and the last value is last") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Picky picky;
    picky.refusal = std::array{nothing_stored, partial_write, crash, unexplained}[seed % 4];
    picky.counts = picky.refusal.complaint.rest_was_stored;
    if (picky.refusal.outcome == Outcome::refused) {
      picky.most_named = std::array{0, 0, 1, 3}[random() % 4];
      // Words that mislead must cost nothing but requests.
      picky.refusal.complaint.cause = std::array<Cause, 3>{{{}, TooOld{}, TooManySeries{}}}[random() % 3];
    }
    picky.fault = [&](auto) {
      return random() % 10 == 0 ? std::optional(Answer{Outcome::unavailable}) : std::nullopt;
    };
    const std::size_t rarity = picky.counts ? 2 + random() % 50 : 50;
    for (int batch = 0; batch < 2; ++batch) {
      picky.add(40 + random() % 100, [&](std::size_t) { return random() % rarity == 0; });
      picky.deliver();
    }
    picky.counts ? picky.check_account() : picky.check_that_only_bad_lines_are_dead();
  }
}

}  // namespace
}  // namespace spillway::test
