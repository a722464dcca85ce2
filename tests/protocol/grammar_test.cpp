#include <doctest/doctest.h>

#include "protocol/reading.hpp"

namespace spillway::test {
namespace {

std::string cause_of(const std::string& line) {
  const Transcript out = read_whole(line + '\n');
  return out.causes.empty() ? "accepted" : out.causes.front();
}

TEST_CASE("good lines pass with names, digits, types and tag order as sent") {
  for (const std::string line : {
           "m v=1 1",
           "m,z=1,a=2 b=true,a=F,c=-0.50,d=1E+4,e=007i,f=18446744073709551615u,g=-9223372036854775808i -1",
           R"(m\ x\,y=z,k\=\ \,=v\=\ \, f\ \=\,=1 1)",
           R"(m s="a \"b\", c=\\",t="\n",u="" 1)",
           R"(m,"k"="v",p=a\b,q=a\\\ b f"=1 1)",
           "météo,lieu=Zürich ciel=\"☀\" 1",
           "m,k=a\tb v=1e-400,s=\"\x01\" 1",
           "m   v=1   0001",
           "m,time=1 v=1,v=2 9223372036854775806",
       }) {
    CHECK(read_whole(line + '\n').events == Events{line});
  }
}

TEST_CASE("a float gets the zero that some servers need") {
  CHECK(read_whole("m,t=.5 a=.5,b=-.5,c=1.,d=1.e3,s=\".5\" 1\n").events ==
        Events{"m,t=.5 a=0.5,b=-0.5,c=1.0,d=1.0e3,s=\".5\" 1"});
}

TEST_CASE("a bad line is refused with its column and its cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"cpu", "4: fields are missing"},
      {",t=1 v=1", "1: measurement is missing"},
      {"m, v=1", "3: tag key is missing"},
      {"m,t v=1", "4: tag has no '='"},
      {R"(fs,dir=E:\,host=a v=1)",
       "10: a backslash escapes the delimiter after it; a name or tag cannot end in one"},
      {"m,b=1,a=2,b=3 v=1", "3: a tag key is repeated"},
      {"m =1", "3: field key is missing"},
      {"m v=1,", "7: field key is missing"},
      {"m 1700000000", "13: field has no '='"},
      {"cpu,host=a v=", "14: field value is missing"},
      {"  m v=", "7: field value is missing"},
      {"m v=9223372036854775808i", "5: integer is malformed or out of range"},
      {"m v=1.0i", "5: integer is malformed or out of range"},
      {"m v=-1u", "5: unsigned integer is malformed or out of range"},
      {"m v=1e309", "5: float is out of range"},
      {"m v=" + std::string(400, '9'), "5: float is out of range"},
      {"m s=\"a\"b", "8: text follows a string's closing quote"},
      {R"(m s="a\")", "5: string has no closing quote"},
      {"m v=1 1.5", "7: timestamp is not a whole number"},
      {"m v=1 1 2", "7: timestamp is not a whole number"},
      {"m v=1 1\\", "7: timestamp is not a whole number"},
      {"m v=1 9223372036854775807", "7: timestamp is out of range for the precision in use"},
      {"m,t=\x01 v=1", "5: a name or tag holds a control character"},
      {"m,t=\xFF v=", "9: field value is missing"},
      {"m,\xFE=1,\xFF=2 v=1", "3: a tag key is repeated"},
      {"m a=NaN,b=inf 1", "11: every field is NaN or infinite"},
      {"\xFF\xFEm", "1: the text is UTF-16; save it as UTF-8"},
      {R"(m,t=a\\ v=1)", "7: a name or tag ends in a backslash"},
      {R"(fs,dir=E:\ free=5i 1)",
       "10: a backslash escapes the delimiter after it; a name or tag cannot end in one"},
  };
  for (const auto& [line, cause] : cases) CHECK(cause_of(line) == cause);
}

TEST_CASE("what servers would misread as a number is not a value") {
  for (const std::string value :
       {"+1", "0x10", "yes", "tRUE", "nano", "infinit", "-", ".", "1e", "1.2.3", "--1", "1_0"}) {
    CHECK(cause_of("m v=" + value) == "5: field value is not a number, a boolean or a quoted string");
  }
}

TEST_CASE("timestamps become nanoseconds") {
  const auto time_of = [](const std::string& time, Precision precision) {
    return read_whole("m v=1 " + time + '\n', {precision}).events.at(0);
  };
  CHECK(time_of("1800000000", Precision::s) == "m v=1 1800000000000000000");
  CHECK(time_of("-2", Precision::ms) == "m v=1 -2000000");
  CHECK(time_of("0", Precision::us) == "m v=1 0");
  CHECK(time_of("1", Precision::hours) == "m v=1 3600000000000");
  CHECK(time_of("9223372037", Precision::s) == "!invalid:1");
  CHECK(time_of("1800000000000000000", Precision::s) == "!invalid:1");
  CHECK(time_of("4999999999", Precision::automatic) == "m v=1 4999999999000000000");
  CHECK(time_of("5000000000", Precision::automatic) == "m v=1 5000000000000000");
  CHECK(time_of("-1800000000000000", Precision::automatic) == "m v=1 -1800000000000000000");
  CHECK(time_of("5000000000000000", Precision::automatic) == "m v=1 5000000000000000");
}

TEST_CASE("a time that looks like another unit is forwarded as sent, and counted") {
  Reading reading;
  reading.reader.finish("m v=1 5\nm v=1 1800000000000000000\nm v=1 1800000000\nm v=1 1800000000000\n");
  CHECK(reading.out.events.back() == "m v=1 1800000000000");
  const auto suspects = reading.checker.take_suspects();
  CHECK(suspects.in_1970 == 2);
  CHECK(suspects.likely_unit == Precision::ms);
}

TEST_CASE("no two stamps are the same, also when the clock stands still or slips") {
  Stamper stamper;
  stamper.set_clock(997);
  CHECK(stamper.next() == "998");
  CHECK(stamper.next() == "999");
  stamper.set_clock(500);
  CHECK(stamper.next() == "1000");
  stamper.set_clock(5'000'000'000);
  CHECK(stamper.next() == "5000000001");
  stamper.set_clock(2'000'000'000);  // Set back on purpose.
  CHECK(stamper.next() == "2000000001");
}

TEST_CASE("stamps count through every carry") {
  for (const std::int64_t start : {0L, 99'999'850L, 1'799'999'999'999'999'850L}) {
    Stamper stamper;
    stamper.set_clock(start);
    for (std::int64_t step = 1; step <= 300; ++step) REQUIRE(stamper.next() == std::to_string(start + step));
  }
}

TEST_CASE("stamps from a clock that has not been set are counted") {
  Reading reading;
  reading.stamper.set_clock(86'400'000'000'000);
  reading.reader.feed("m v=1\n m v=2\nm v=3 3\n");
  CHECK(reading.checker.take_suspects().stamped == 2);
  reading.stamper.set_clock(1'800'000'000'000'000'000);
  reading.reader.feed("m v=1\n");
  CHECK(reading.checker.take_suspects().stamped == 0);
}

TEST_CASE("the lines of one request share a stamp, rounded to its precision") {
  Stamper stamper(1'800'000'000'987'654'321, Precision::ms);
  CHECK(stamper.next() == "1800000000987000000");
  CHECK(stamper.next() == "1800000000987000000");
}

TEST_CASE("lines that end in a carriage return alone are refused for that") {
  CHECK(read_whole("m v=1 1\rm v=2 2\r").causes.at(0) ==
        "8: a carriage return does not end a line; use LF or CRLF");
  CHECK(read_whole("# DML\rm v=1 1\r").causes.at(0) ==
        "6: a carriage return does not end a line; use LF or CRLF");
}

}  // namespace
}  // namespace spillway::test
