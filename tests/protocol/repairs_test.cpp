#include <doctest/doctest.h>

#include "protocol/reading.hpp"

namespace spillway::test {
namespace {

using namespace std::string_literals;

void check_repair(const std::string& sent, const std::string& forwarded, Flaw flaw) {
  CAPTURE(sent);
  const Transcript out = read_whole(sent + '\n', {Precision::unset});
  CHECK(out.events == Events{forwarded});
  REQUIRE_FALSE(out.repairs.empty());
  for (const Transcript::NotedRepair& repair : out.repairs) CHECK(repair.flaw == flaw);
}

bool is_refused(const std::string& sent) {
  return read_whole(sent + '\n').events == Events{"!invalid:1"};
}

TEST_CASE("a tag with an empty value is removed") {
  check_repair("calls,error=,route=home n=4 1", "calls,route=home n=4 1", Flaw::empty_tag);
  check_repair("m,a=,b= n=4 1", "m n=4 1", Flaw::empty_tag);
  check_repair("m,a=,a=1 n=4 1", "m,a=1 n=4 1", Flaw::empty_tag);
  CHECK(read_whole("m,a=,b=x=y,c=1 n=4\n").tags == R"([b|x\=y][c|1])");
}

TEST_CASE("a field that is NaN or infinite is removed, unless it is the only one") {
  for (const std::string value : {"NaN", "nan", "-nan", "-nan(ind)", "inf", "+Inf", "-INF", "Infinity",
                                  "-Infinity", "∞", "1.#INF00", "-1.#IND", "1.#QNAN"}) {
    check_repair("m a=" + value + ",b=1 1", "m b=1 1", Flaw::not_finite);
    CHECK(is_refused("m a=" + value + " 1"));
  }
  check_repair("m a=nan,b=nan,c=.5,d=nan,e=\"nan\",f=nan,g=nan 1", "m c=0.5,e=\"nan\" 1", Flaw::not_finite);
  check_repair("m s=\"a\nb\",v=NaN 1", "m s=\"a\nb\" 1", Flaw::not_finite);
  CHECK(is_refused("m a=1,b=1e999"));
}

TEST_CASE("an equals sign in a tag value is escaped") {
  check_repair("m,q=a=b,k===,z=1 n=1 1", R"(m,q=a\=b,k=\=\=,z=1 n=1 1)", Flaw::equals_in_tag);
  check_repair(R"(m,dn=CN=a\,OU=b\=c n=1 1)", R"(m,dn=CN\=a\,OU\=b\=c n=1 1)", Flaw::equals_in_tag);
  CHECK(is_refused("m,host=an=1 1700000000"));
}

TEST_CASE("quotes inside a string are escaped where InfluxDB 1 reads them as text") {
  check_repair(R"(door text="gate "B" open",n=1 1)", R"(door text="gate \"B\" open",n=1 1)",
               Flaw::quote_in_string);
  check_repair(R"(m s="{"a":1, "b":2}" 1)", R"(m s="{\"a\":1, \"b\":2}" 1)", Flaw::quote_in_string);
  check_repair("m s=\"in \"a\"\nand \"b\"\" 1", "m s=\"in \\\"a\\\"\nand \\\"b\\\"\" 1",
               Flaw::quote_in_string);
  check_repair(R"(m s=""a"" 1)", R"(m s="\"a\"" 1)", Flaw::quote_in_string);
  for (const char* value :
       {R"("say "two words" now")", R"("a "b,c" d")", R"("a "b=c" d")", R"("5" nail")", R"("a"b\)"}) {
    CHECK(is_refused("m s="s + value));
  }
}

TEST_CASE("the repair of quotes never joins a line that was cut short to those after it") {
  CHECK(read_whole("a s=\"cut\nb s=\"whole\" 2\nc s=\"cut\" 3\n").events ==
        Events{"!invalid:1", "b s=\"whole\" 2", "c s=\"cut\" 3"});
  CHECK(read_whole("a s=\"5\"x\" 1\nb s=\"5\"x\" 2\nc s=\"\" 3\n").events ==
        Events{"!invalid:1", "!invalid:2", "c s=\"\" 3"});
}

TEST_CASE("bytes that are not UTF-8 are replaced, and take no delimiter with them") {
  check_repair(
      "kettle t=64.5,unit=\"\xB0"
      "C\" 1",
      "kettle t=64.5,unit=\"\uFFFDC\" 1", Flaw::not_utf8);
  check_repair("caf\xE9,k\xE2\x82=\xF0 s=\"é\xC3\" 1", "caf\uFFFD,k\uFFFD=\uFFFD s=\"é\uFFFD\" 1",
               Flaw::not_utf8);
  check_repair("m s=\"a\n\xFF\" 1", "m s=\"a\n\uFFFD\" 1", Flaw::not_utf8);
}

TEST_CASE("the NULs that end a C string are removed") {
  check_repair("m v=1 1\0\0"s, "m v=1 1", Flaw::nul);
  check_repair("m s=\"a\nb\0\" 1\r\0"s, "m s=\"a\nb\0\" 1"s, Flaw::nul);
  CHECK(read_whole("m v=1 1\n\0m v=2 2\n\0\0"s).events == Events{"m v=1 1", "m v=2 2"});
  CHECK(is_refused("m v=1 1\0junk"s));

  Reading reading;
  reading.reader.feed("m v=1 1\n\0"s);
  CHECK_FALSE(reading.reader.cut_off());
}

TEST_CASE("a recent time in another unit is read in it, unless a precision was given") {
  for (const std::string time : {"1800000000", "1800000000000", "1800000000000000"}) {
    check_repair("m v=1 " + time, "m v=1 1800000000000000000", Flaw::time_unit);
    CHECK(read_whole("m v=1 " + time + '\n', {Precision::ns}).events == Events{"m v=1 " + time});
  }
  for (const std::string time : {"0", "999999999", "5000000000", "18000000000", "-1800000000"}) {
    CHECK(read_whole("m v=1 " + time + '\n', {Precision::unset}).events == Events{"m v=1 " + time});
  }
}

TEST_CASE("each repair is noted with its place, and only for a line that is kept") {
  const Transcript out = read_whole("m v=.5\r\nm,a= v=\n  m,a= v=1,w=nan 1800000000\n", {Precision::unset});
  CHECK(out.repairs == std::vector<Transcript::NotedRepair>{
                           {Flaw::empty_tag, 3, 5}, {Flaw::not_finite, 3, 14}, {Flaw::time_unit, 3, 18}});
}

}  // namespace
}  // namespace spillway::test
