#include <doctest/doctest.h>
#include <fmt/core.h>

#include "protocol/line_editor.hpp"
#include "protocol/parser.hpp"

namespace spillway::test {
namespace {

std::string tags_of(const Line& line) {
  std::string text(line.measurement());
  for (std::size_t index = 0; index < line.tags.size(); ++index) {
    text += fmt::format("[{}|{}]", line.tags.key(index), line.tags.value(index));
  }
  return text;
}

// The line's body, or "!cause". What is kept must be a line that the parser reads in the same way.
std::string edited(std::string_view text, const std::vector<EditRule>& rules,
                   const std::map<std::string, std::string>& tags = {}) {
  Parser parser;
  REQUIRE(parser.parse(text) == Parser::Result::complete);
  LineEditor editor(rules, tags);
  if (editor.edit(parser.line()) != LineEditor::Outcome::kept) return fmt::format("!{}", editor.cause());
  Parser again;
  REQUIRE(again.parse(editor.line().body) == Parser::Result::complete);
  CHECK_FALSE(again.has_patched());
  CHECK(tags_of(again.line()) == tags_of(editor.line()));
  CHECK(again.line().fields() == editor.line().fields());
  return std::string(editor.line().body);
}

std::string cast_to(ColumnType type, std::string_view value) {
  const std::string result = edited(fmt::format("m v={}", value), {{.casts = {{"v", type}}}});
  return result.starts_with('!') ? "fails" : result.substr(4);
}

TEST_CASE("an edit drops tags wherever they stand") {
  const std::vector<EditRule> rules{{.drop_tags = {"id", "tmp *"}}};
  CHECK(edited("m,id=1 v=1", rules) == "m v=1");
  CHECK(edited(R"(m,id=1,a=id,tmp\ x=\,y,idx=2,tmp\ =3 id=1)", rules) == "m,a=id,idx=2 id=1");
  CHECK(edited("m v=1", rules) == "m v=1");
}

TEST_CASE("an edit drops fields wherever they stand, and is not misled by strings") {
  const std::vector<EditRule> rules{{.drop_fields = {"debug*", "a=b"}}};
  CHECK(edited("m debug=1,v=1,debug2=2,w=2,debug3=3,debug4=4", rules) == "m v=1,w=2");
  CHECK(edited(R"(m debug\,a=1,v\,b=1,debug=2)", rules) == R"(m v\,b=1)");
  CHECK(edited(R"(m,debug=t s="x,debug=\",",a\=b=1)", rules) == R"(m,debug=t s="x,debug=\",")");
  CHECK(edited("m debug=\"a\nb,\",v=1", rules) == "m v=1");
  CHECK(edited("m,a=b debug=1,debug2=2", rules) == "!an edit left no field");
}

TEST_CASE("several spaces between the parts of a line hide nothing from an edit") {
  const std::vector<EditRule> rules{{.drop_fields = {"secret"}, .casts = {{"v", ColumnType::string}}}};
  CHECK(edited("m,a=b   secret=1,v=2i   5", rules) == R"(m,a=b v="2")");
  CHECK(edited("m  v=2i,secret=1  5", rules, {{"dc", "eu"}}) == R"(m,dc=eu v="2")");
}

TEST_CASE("a cast to float takes every number, also in a string") {
  for (const auto& [value, result] :
       std::map<std::string, std::string>{{"21i", "21"},
                                          {"-3i", "-3"},
                                          {"18446744073709551615u", "18446744073709551615"},
                                          {"1.50", "1.50"},
                                          {"True", "1"},
                                          {"f", "0"},
                                          {R"("21.5")", "21.5"},
                                          {R"(" +.5 ")", "0.5"},
                                          {R"("1e300")", "1e+300"},
                                          {R"("warm")", "fails"},
                                          {R"("")", "fails"},
                                          {R"("nan")", "fails"},
                                          {R"("1e999")", "fails"},
                                          {R"("21,5")", "fails"},
                                          {R"("+-1")", "fails"},
                                          {R"("0x10")", "fails"}}) {
    CAPTURE(value);
    CHECK(cast_to(ColumnType::floating, value) == result);
  }
}

TEST_CASE("a cast to integer never rounds") {
  for (const auto& [value, result] :
       std::map<std::string, std::string>{{"21.0", "21i"},
                                          {"-2e3", "-2000i"},
                                          {"1.0e2", "100i"},
                                          {"7u", "7i"},
                                          {"t", "1i"},
                                          {R"("007")", "7i"},
                                          {"9007199254740993", "9007199254740993i"},
                                          {"-9223372036854775808.0", "-9223372036854775808i"},
                                          {"21.7", "fails"},
                                          {"9007199254740993.5", "fails"},
                                          {"9223372036854775808u", "fails"},
                                          {"1e19", "fails"},
                                          {"9007199254740993e0", "fails"},
                                          {R"("12 apples")", "fails"}}) {
    CAPTURE(value);
    CHECK(cast_to(ColumnType::integer, value) == result);
  }
}

TEST_CASE("a cast to string takes anything") {
  CHECK(cast_to(ColumnType::string, "21i") == R"("21")");
  CHECK(cast_to(ColumnType::string, "1.50") == R"("1.50")");
  CHECK(cast_to(ColumnType::string, "T") == R"("true")");
  CHECK(cast_to(ColumnType::string, R"("a\"b")") == R"("a\"b")");
}

TEST_CASE("the most exact cast wins, and one that fails names its field") {
  const std::vector<EditRule> rules{
      {.casts = {{"*", ColumnType::floating}, {"n*", ColumnType::integer}, {"name", ColumnType::string}}}};
  CHECK(edited("m a=1i,n=2,name=3i", rules) == R"(m a=1,n=2i,name="3")");
  CHECK(edited(R"(m a=1i,b="x")", rules) == R"(!the field "b" cannot be cast to float: it is not a number)");
}

TEST_CASE("edits apply in order, after the added tags, and each sees what the last one left") {
  const std::vector<EditRule> rules{
      {.match = {.tags = {{"dc", {"eu"}}}}, .drop_tags = {"dc", "id"}},
      {.match = {.tags = {{"id", {"*"}}}}, .drop_fields = {"w"}},
      {.match = {.measurements = {"other", "m*"}}, .casts = {{"v", ColumnType::floating}}},
      {.match = {.measurements = {"m"}}, .drop_tags = {"z"}}};
  const std::map<std::string, std::string> tags{{"dc", "eu"}, {"my host", "a,b"}};
  CHECK(edited("m,id=1,z=1 v=1i,w=2", rules, tags) == R"(m,my\ host=a\,b v=1,w=2)");
  CHECK(edited("n,dc=us,id=1 v=1i,w=2", rules, tags) == R"(n,dc=us,id=1,my\ host=a\,b v=1i)");
}

}  // namespace
}  // namespace spillway::test
