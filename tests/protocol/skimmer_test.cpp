#include "protocol/skimmer.hpp"

#include <doctest/doctest.h>
#include <hwy/targets.h>

#include <map>

#include "protocol/parser.hpp"
#include "protocol/random_lines.hpp"
#include "protocol/reading.hpp"

namespace spillway::test {
namespace {

template <class Test>
void with_each_instruction_set(Test test) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    CAPTURE(std::string(hwy::TargetName(target)));
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().DeInit();
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
  hwy::GetChosenTarget().DeInit();
}

// Which lines were vouched for.
std::vector<bool> skim_and_compare(std::string_view text) {
  Skimmer skimmer;
  Parser parser;
  std::vector<bool> vouched;
  while (!text.empty()) {
    const Skimmed skimmed = skimmer.read(text, [&](const Line& line) {
      const std::string_view sent(line.body.begin(), line.time.end());
      CAPTURE(sent);
      REQUIRE(parser.parse(sent) == Parser::Result::complete);
      REQUIRE(parser.repairs().empty());
      Transcript fast;
      Transcript plain;
      fast.take(line);
      plain.take(parser.line());
      REQUIRE(fast.events == plain.events);
      REQUIRE(fast.tags == plain.tags);
      return true;
    });
    REQUIRE(std::ranges::count(text.substr(0, skimmed.bytes), '\n') == skimmed.lines);
    vouched.resize(vouched.size() + skimmed.lines, true);
    text.remove_prefix(skimmed.bytes);
    if (!take_until(text, '\n').empty()) vouched.push_back(false);
  }
  return vouched;
}

TEST_CASE("property: every instruction set vouches for the same lines, and only as the parser reads them") {
  const std::string text = RandomLines(1).text(20'000);
  const std::vector<bool> expected = skim_and_compare(text);
  CHECK(std::ranges::count(expected, true) > 4'000);
  with_each_instruction_set([&] { CHECK(skim_and_compare(text) == expected); });
}

TEST_CASE("ordinary lines take the fast path, wherever they fall in a word") {
  const std::string lines =
      "cpu,host=a,service=1,service_version=2 user=58i,load=-0.25,big=1234567890123456789i "
      "1700000000000000000\n"
      "hit n=1i\n"
      R"(log,app=web\ shop,città=né msg="say \"hi\", C:\\",ok=true,x=1e-3,n=7u 1)"
      "\n";
  with_each_instruction_set([&] {
    for (std::size_t shift = 1; shift <= 64; ++shift) {
      REQUIRE(skim_and_compare(std::string(shift, 'm') + " v=1\n" + lines) == std::vector(4, true));
    }
  });
}

TEST_CASE("a value is vouched for exactly if it is good, wherever it falls in a block") {
  const std::string many(130, '1');
  const std::map<std::string, bool> values{{"-1.25e+02", true},
                                           {"1E5", true},
                                           {"1e308", true},
                                           {"1e309", false},
                                           {"1e+", false},
                                           {"1ie5", false},
                                           {"1e5i", false},
                                           {"1.e5", false},
                                           {"1e5.0", false},
                                           {"7u", true},
                                           {"-7u", false},
                                           {"1.5u", false},
                                           {"18446744073709551616u", false},
                                           {"7999999999999999999i", true},
                                           {"9223372036854775808i", false},
                                           {"17000000000000000000i", false},
                                           {"True", true},
                                           {"false", true},
                                           {"FALSE", true},
                                           {"f", true},
                                           {"tru", false},
                                           {"fale", false},
                                           {"trse", false},
                                           {"truee", false},
                                           {"-t", false},
                                           {"0." + many, true},
                                           {many + 'i', false},
                                           {"1 " + many + "x", false},
                                           {"1," + many, false},
                                           {"1 ", false}};
  with_each_instruction_set([&] {
    for (const auto& [value, is_good] : values) {
      for (std::size_t shift = 440; shift <= 512; ++shift) {
        const std::string text = std::string(shift, 'm') + " a=1,v=" + value + '\n';
        REQUIRE_MESSAGE(skim_and_compare(text) == std::vector{is_good}, text);
      }
    }
  });
}

TEST_CASE("a run of backslashes that fills a word is not misread") {
  with_each_instruction_set([&] {
    for (std::size_t count = 120; count < 260; ++count) {
      skim_and_compare("m s=\"" + std::string(count, '\\') + "\" 1\n");
      skim_and_compare("mm s=\"" + std::string(count, '\\') + "\" 1\n");
    }
  });
}

TEST_CASE("a line with more tags than the fast path has room for is still read") {
  std::string line = "m";
  for (int tag = 0; tag < 3000; ++tag) line += fmt::format(",k{}=v", tag);
  CHECK(read_whole(line + " v=1 1\n" + line + ",k17=w v=1 1\n").events ==
        std::vector<std::string>{line + " v=1 1", "!invalid:2"});
}

}  // namespace
}  // namespace spillway::test
