#include "protocol/skimmer.hpp"

#include <doctest/doctest.h>
#include <hwy/targets.h>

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
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = text.find('\n') + 1;
    Line line;
    const std::size_t skimmed = skimmer.read(text, line);
    vouched.push_back(skimmed > 0);
    if (skimmed == 0) continue;

    CAPTURE(text.substr(0, length));
    REQUIRE(skimmed == length);
    REQUIRE(parser.parse(text.substr(0, length - 1)) == Parser::Result::complete);
    Transcript fast;
    Transcript plain;
    fast.take(line);
    plain.take(parser.line());
    REQUIRE(fast.events == plain.events);
    REQUIRE(fast.tags == plain.tags);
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

TEST_CASE("a line with more tags than the fast path has room for is still read") {
  std::string line = "m";
  for (int tag = 0; tag < 3000; ++tag) line += fmt::format(",k{}=v", tag);
  CHECK(read_whole(line + " v=1 1\n" + line + ",k17=w v=1 1\n").events ==
        std::vector<std::string>{line + " v=1 1", "!invalid:2"});
}

}  // namespace
}  // namespace spillway::test
