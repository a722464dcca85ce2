#include <doctest/doctest.h>

#include <algorithm>

#include "protocol/clean_lines.hpp"
#include "protocol/random_lines.hpp"
#include "protocol/reading.hpp"

namespace spillway::test {
namespace {

void check_at_every_cut(std::string_view input, const Events& expected, LineRules rules = {}) {
  for (std::size_t cut = 0; cut <= input.size(); ++cut) {
    CAPTURE(cut);
    REQUIRE(read_in_pieces(input, {cut}, rules).events == expected);
  }
}

TEST_CASE("comments, blank lines, carriage returns and byte order marks go") {
  check_at_every_cut(
      "\xEF\xBB\xBFm v=1 1\r\n\r\n \t\n# note a=\"x\n  # c\\\n\t m s=\"a\" \r\n\xEF\xBB\xBFm v=3 3",
      {"m v=1 1", "m s=\"a\" 1", "m v=3 3"});
}

TEST_CASE("a newline inside a string belongs to the line") {
  check_at_every_cut("ev msg=\"up\ndown\" 1\nok v=1 2\n", {"ev msg=\"up\ndown\" 1", "ok v=1 2"});
  check_at_every_cut("ev a=\"\n\n# x\nm v=1\",b=\"\\\n\" 1\nbad\n",
                     {"ev a=\"\n\n# x\nm v=1\",b=\"\\\n\" 1", "!invalid:6"});
}

TEST_CASE("a string that is never closed costs only its first physical line") {
  check_at_every_cut("ev msg=\"up\nok v=1 2\n", {"!invalid:1", "ok v=1 2"});
  check_at_every_cut("ev msg=\"up\ndown 1\nok v=1 2\n", {"!invalid:1", "!invalid:2", "ok v=1 2"});
  check_at_every_cut("ev msg=\"up\nok s=\"a\nb\" 2\n", {"!invalid:1", "ok s=\"a\nb\" 2"});
  check_at_every_cut("ev msg=\"up\nok v=1 2\nok v=1 3\nend\" 4\n",
                     {"!invalid:1", "ok v=1 2", "ok v=1 3", "!invalid:4"}, {.max_line_bytes = 20});
}

TEST_CASE("giving up on a string releases the lines behind it") {
  Reading reading;
  reading.reader.feed("a v=1 1\nev msg=\"up\nok v=1 2\nnext v=");
  CHECK(reading.reader.open_string_line() == 2);
  reading.reader.give_up_string();
  CHECK(reading.reader.open_string_line() == 0);
  reading.reader.feed("3 3\n");
  CHECK(reading.out.events == Events{"a v=1 1", "!invalid:2", "ok v=1 2", "next v=3 3"});
}

TEST_CASE("a line of exactly max_line_bytes passes, whatever ends it, and a longer one costs only itself") {
  check_at_every_cut("m v=1234 1\r\nm v=12345 1\nm v=" + std::string(40, '1') + "\nc v=3 3\n",
                     {"m v=1234 1", "!too_long:2", "!too_long:3", "c v=3 3"}, {.max_line_bytes = 10});
}

TEST_CASE("an endless line holds no more memory than the limit") {
  Reading reading({.max_line_bytes = 100});
  for (int piece = 0; piece < 1000; ++piece) reading.reader.feed(std::string(50, 'x'));
  CHECK(reading.reader.memory() == 0);
  CHECK(reading.out.events == Events{"!too_long:1"});
}

TEST_CASE("the tail of a cut input is never forwarded") {
  Reading reading;
  reading.reader.feed("a v=1 1\nt v=123");
  reading.reader.cut_off();
  CHECK(reading.out.events == Events{"a v=1 1", "!truncated:2"});
}

TEST_CASE("a line that is given up for its memory is skipped to its end") {
  Reading reading;
  reading.reader.feed("t v=1");
  reading.reader.give_up_line();
  reading.reader.feed("x v=2 2\nok v=3 3\n");
  CHECK(reading.out.events == Events{"!too_long:1", "ok v=3 3"});
}

TEST_CASE("the body of an HTTP request on a stream is not taken for lines") {
  Reading reading({}, LineReader::Source::stream);
  reading.reader.feed("POST /write?db=x&p=secret HTTP/1.1\r\nHost: a\r\n\r\nm v=1 1\n");
  CHECK(reading.reader.saw_http_request());
  CHECK(reading.out.events == Events{"!invalid:1"});
}

TEST_CASE("a long string of many lines, fed byte by byte, is one line") {
  std::string line = "m s=\"";
  while (line.size() < 300'000) line += "x\n";  // Would take hours if each newline started the work over.
  line += "\" 1";
  Reading reading;
  for (const char byte : line) reading.reader.feed({&byte, 1});
  reading.reader.finish();
  CHECK(reading.out.events == Events{line});
}

TEST_CASE("property: where the input is cut changes nothing") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    RandomLines random(seed);
    const LineRules rules{.precision = Precision::unset, .max_line_bytes = seed % 2 == 0 ? 90 : 1_MiB};
    const std::string input = random.text(seed < 30 ? 5 : 30);
    const Events expected = read_whole(input, rules).events;
    if (seed < 30) check_at_every_cut(input, expected, rules);

    std::vector<std::size_t> cuts(random.below(input.size()));
    std::ranges::generate(cuts, [&] { return random.below(input.size()); });
    std::ranges::sort(cuts);
    const Transcript pieces = read_in_pieces(input, cuts, rules);
    REQUIRE(pieces.events == expected);
    REQUIRE(pieces.repairs == read_whole(input, rules).repairs);
  }
}

TEST_CASE("property: runs hold the same lines as come one by one") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const std::array precisions{Precision::unset, Precision::ns, Precision::s, Precision::automatic};
    const LineRules rules{precisions.at(seed % precisions.size()), seed % 3 == 0 ? 90 : 1_MiB};
    const std::string input = RandomLines(seed).text(200);
    REQUIRE(read_in_runs(input, rules).events == read_whole(input, rules).events);
  }
}

TEST_CASE("regular lines come in few runs, with or without a time, and a long one keeps its place") {
  for (const std::string time : {"", " 1800000000", " 1800000000000000000"}) {
    std::string input;
    for (int line = 0; line < 2000; ++line) {
      input += fmt::format("m s=\"{}\"{}\n", std::string(line % 700 == 699 ? 20'000 : 10, 'x'), time);
    }
    const Transcript out = read_in_runs(input, {Precision::automatic});
    CHECK(out.events == read_whole(input, {Precision::automatic}).events);
    CHECK(out.runs > 0);
    CHECK(out.runs < 20);
  }
}

TEST_CASE("property: what passes is split into the same lines, and passes again unchanged") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Events good = read_whole(RandomLines(seed).text(40), {Precision::unset}).events;
    std::erase_if(good, [](const std::string& event) { return event.starts_with('!'); });
    std::string clean;
    for (const std::string& line : good) clean += line + '\n';
    const Transcript again = read_whole(clean, {Precision::unset});
    REQUIRE(again.events == good);
    REQUIRE(again.repairs.empty());

    Events split;
    for (const std::string_view line : split_lines(clean)) {
      split.emplace_back(line.substr(0, line.size() - 1));
    }
    REQUIRE(split == good);
  }
}

}  // namespace
}  // namespace spillway::test
