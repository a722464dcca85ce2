#include <doctest/doctest.h>

#include "protocol/added_tags.hpp"
#include "protocol/line_filter.hpp"
#include "protocol/parser.hpp"

namespace spillway::test {
namespace {

using StringMap = std::map<std::string, std::string>;

std::string with_tags(std::string_view text, const StringMap& tags) {
  Parser parser;
  REQUIRE(parser.parse(text) == Parser::Result::complete);
  const AddedTags added(tags);
  std::string out(text.size() + added.bytes(), '?');
  out.resize(added.write(parser.line(), out.data()) - out.data());
  return out;
}

bool picks(const LineFilter& filter, std::string_view text) {
  Parser parser;
  REQUIRE(parser.parse(text) == Parser::Result::complete);
  return filter.matches(parser.line());
}

TEST_CASE("added tags take their sorted place, and a line's own tag wins") {
  const StringMap tags{{"a", "1"}, {"host", "mine"}, {"z", "2"}};
  CHECK(with_tags("m v=1", tags) == "m,a=1,host=mine,z=2 v=1");
  CHECK(with_tags("m,b=x,hostname=y v=1", tags) == "m,a=1,b=x,host=mine,hostname=y,z=2 v=1");
  CHECK(with_tags("m,y=x,host=own,b=x v=1", tags) == "m,a=1,y=x,host=own,b=x,z=2 v=1");
}

TEST_CASE("added tags are escaped, and what cannot be is refused") {
  CHECK(with_tags("m v=1", {{"a b", "c,d=e"}}) == R"(m,a\ b=c\,d\=e v=1)");
  CHECK(with_tags(R"(m,a\ b=own v=1)", {{"a b", "c"}}) == R"(m,a\ b=own v=1)");
  CHECK(tag_text_fault(R"(C:\dir)").empty());
  for (const char* text : {"", "x\\", "x\\ y", "a\nb", "\xFF"}) CHECK_FALSE(tag_text_fault(text).empty());
}

TEST_CASE("a star stands for any run of characters") {
  CHECK(Pattern("debug_*").matches("debug_"));
  CHECK(Pattern("*_total").matches("a_total"));
  CHECK(Pattern("a*b*c").matches("a-c-b-c"));
  CHECK_FALSE(Pattern("cpu").matches("cpu2"));
  CHECK_FALSE(Pattern("ab*ba").matches("aba"));
}

TEST_CASE("a filter needs the measurement and every tag, and sees the tags that will be added") {
  const LineFilter filter({{"web *", "rpc"}, {{"env", {"prod*"}}, {"dc", {"eu", "uk"}}}}, {{"dc", "eu"}});
  CHECK(picks(filter, R"(web\ hits,env=production v=1)"));
  CHECK_FALSE(picks(filter, R"(web\ hits,dc=us,env=prod v=1)"));
  CHECK_FALSE(picks(filter, R"(web\ hits env="prod")"));
  CHECK(picks(filter, "rpc,dc=uk,env=prod v=1"));
  CHECK_FALSE(picks(filter, "web,env=prod v=1"));
}

}  // namespace
}  // namespace spillway::test
