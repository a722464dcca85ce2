#include "upstream/interpret.hpp"

#include <doctest/doctest.h>

#include <fmt/format.h>
#include <array>

namespace spillway::test {
namespace {

constexpr std::string_view lines = "a v=1 1\nb v=1u 2\nc s=\"x\ny\",v=1u 3\n";
const WallTime now = WallClock::from_time_t(1'800'000'000);

// Such as "permanent, data, rest written, lines 1 2 only".
std::string reading_of(int status, const std::string& body) {
  constexpr std::array<const char*, 5> outcomes{"written", "retryable", "misconfigured", "too large",
                                                "permanent"};
  constexpr std::array<const char*, 5> clues{"", ", data", ", web page", ", crash", ", cut off"};
  const Answer answer = interpret({status, body}, lines, now);
  std::string text = outcomes.at(static_cast<std::size_t>(answer.outcome));
  text += clues.at(static_cast<std::size_t>(answer.clue));
  if (answer.rest_written) text += ", rest written";
  if (answer.dropped > 0) text += fmt::format(", dropped {}", answer.dropped);
  if (!answer.named.empty()) text += ", lines";
  for (const NamedLine& line : answer.named) text += fmt::format(" {}", line.index);
  if (!answer.named.empty() && answer.all_named) text += " only";
  return text;
}

struct Row {
  const char* name;
  int status;
  const char* body;
  const char* reading;
};

void check(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    SUBCASE(row.name) {
      CHECK(reading_of(row.status, row.body) == row.reading);
    }
  }
}

TEST_CASE("the answers of InfluxDB 1") {
  check({
      {"no line parses", 400,
       R"({"error":"unable to parse 'a v=1 1': x\nunable to parse 'b v=1u 2': invalid number"})",
       "permanent, data, lines 0 1 only"},
      {"some lines do not parse", 400,
       R"({"error":"partial write: unable to parse 'b v=1u 2': invalid number\nunable to parse 'c s=\"x\ny\",v=1u 3': invalid number dropped=0"})",
       "permanent, data, rest written, lines 1 2 only"},
      {"type conflict", 400,
       R"({"error":"partial write: field type conflict: input field \"v\" on measurement \"a\" is type float, already exists as type integer dropped=1"})",
       "permanent, data, rest written, dropped 1, lines 0"},
      {"beyond retention", 400, R"({"error":"partial write: points beyond retention policy dropped=3"})",
       "permanent, data, rest written, dropped 3"},
      {"too many values", 400,
       R"x({"error":"partial write: max-values-per-tag limit exceeded (5/5) dropped=2"})x",
       "permanent, data, rest written, dropped 2"},
      {"too many series", 400,
       R"({"error":"partial write: max-series-per-database limit exceeded: (9) dropped=1"})",
       "permanent, data, rest written, dropped 1"},
      {"newer wording", 400,
       R"({"error":"partial write: dropped 2 points outside retention policy of duration 1h dropped=2 for database: d for retention policy: r"})",
       "permanent, data, rest written, dropped 2"},
      {"no database given", 400, R"({"error":"database is required"})", "misconfigured"},
      {"unknown database", 404, R"({"error":"database not found: \"x\""})", "misconfigured"},
      {"wrong password", 401, R"({"error":"authorization failed"})", "misconfigured"},
      {"no credentials", 401, R"({"error":"unable to parse authentication credentials"})", "misconfigured"},
      {"no right to write", 403, R"({"error":"\"u\" user is not authorized to write"})", "misconfigured"},
      {"large body", 413, R"({"error":"Request Entity Too Large"})", "too large"},
      {"unknown retention policy", 500, R"({"error":"retention policy not found: x"})", "misconfigured"},
      {"full cache", 500, R"x({"error":"engine: cache-max-memory-size exceeded: (1/1)"})x", "retryable"},
      {"timeout", 500, R"({"error":"timeout"})", "retryable"},
      {"closed engine", 500, R"({"error":"engine is closed"})", "retryable"},
      {"throttled", 503, "request throttled, queue full", "retryable"},
      {"hinted handoff", 500, R"({"error":"write failed: hinted handoff queue not empty"})", "written"},
  });
}

TEST_CASE("the answers of InfluxDB 2") {
  check({
      {"lines do not parse", 400, R"({"code":"invalid","message":"unable to parse 'b v=1u 2': bad"})",
       "permanent, data, lines 1 only"},
      {"partial write", 422,
       R"({"code":"unprocessable entity","message":"failure writing points to database: partial write: field type conflict dropped=1"})",
       "permanent, data, rest written, dropped 1"},
      {"unknown bucket", 404, R"({"code":"not found","message":"bucket \"b\" not found"})", "misconfigured"},
      {"unknown organization", 404, R"({"code":"not found","message":"organization name \"o\" not found"})",
       "misconfigured"},
      {"no mapping", 404, R"({"code":"not found","message":"no dbrp mapping found"})", "misconfigured"},
      {"unauthorized", 401, R"({"code":"unauthorized","message":"unauthorized access"})", "misconfigured"},
      {"forbidden", 403, R"({"code":"forbidden","message":"insufficient permissions"})", "misconfigured"},
      {"internal error", 500,
       R"({"code":"internal error","message":"unexpected error writing points to database: x"})",
       "retryable, crash"},
      {"broken gzip", 500, R"({"code":"internal error","message":"gzip: invalid header"})", "misconfigured"},
      {"expired request", 408, "", "retryable"},
      {"abandoned request", 499, "", "retryable"},
  });
}

TEST_CASE("the answers of InfluxDB 3") {
  check({
      {"partial write", 400,
       R"({"error":"partial write of line protocol occurred","data":[{"error_message":"x","line_number":3,"original_line":"a v=1 1"},{"line_number":2}]})",
       "permanent, data, rest written, lines 1 2 only"},
      {"column limit", 422,
       R"({"error":"partial write of line protocol occurred","data":[{"line_number":1}]})",
       "permanent, data, rest written, lines 0 only"},
      {"first bad line, to 3.9", 400,
       R"({"error":"parsing failed for write_lp endpoint","data":{"line_number":2}})",
       "permanent, data, lines 1"},
      {"first bad line, 3.10", 400, R"({"error":"line protocol parsing error","data":{"line_number":2}})",
       "permanent, data, lines 1"},
      {"large body", 413, "max request size (10485760 bytes) exceeded", "too large"},
      {"large body, to 3.8", 500, "max request size (10485760 bytes) exceeded", "too large"},
      {"not UTF-8", 400, "body content is not valid utf8", "permanent, data"},
      {"not UTF-8, to 3.8", 500, "body content is not valid utf8", "permanent, data"},
      {"database limit", 422, R"({"error":"Adding a new database would exceed limit of 5 databases"})",
       "misconfigured"},
      {"bad database name", 400, R"({"error":"invalid character in database name"})", "misconfigured"},
      {"malformed header, which probes then tell from bad data", 400, "Authorization header was malformed",
       "permanent"},
      {"unauthorized", 401, "", "misconfigured"},
      {"forbidden", 403, "", "misconfigured"},
      {"v2 path", 400, R"({"code":"invalid","message":"write buffer error: line protocol parse failed: x"})",
       "permanent, data"},
      {"v2 path, older", 400,
       R"({"code":"invalid","message":"write buffer error: parsing for line protocol failed"})",
       "permanent, data"},
      {"v2 path, large body", 413, R"({"code":"request too large","message":"max request size"})",
       "too large"},
      {"v2 path, failing log", 400, R"({"code":"invalid","message":"write buffer error: error from wal: x"})",
       "retryable"},
  });
}

TEST_CASE("the answers of InfluxDB Cloud") {
  check({
      {"partial write", 400,
       R"({"code":"invalid","line":2,"message":"partial write has occurred, errors on line 2"})",
       "permanent, data, rest written, lines 1"},
      {"nothing parsed", 400, R"({"code":"invalid","line":1,"message":"failed to parse line protocol: x"})",
       "permanent, data, lines 0"},
      {"partial write, TSM", 400, R"({"code":"invalid","message":"partial write error (2 written): x"})",
       "permanent, data, rest written"},
      {"quota", 429, "", "retryable"},
      {"unavailable", 503, "", "retryable"},
  });
}

TEST_CASE("the answers of VictoriaMetrics") {
  check({
      {"bad lines before 1.105", 204, "", "written"},
      {"the v3 path", 400, R"(remoteAddr: "x"; unsupported path requested: "/api/v3/write_lp")",
       "misconfigured"},
      {"long line", 400, "cannot read influx line protocol data: too long line: more than 262144 bytes",
       "permanent, data"},
      {"bad line", 400, R"(remoteAddr: "x"; incorrect influx line "b v=1u 2\nc": x)", "permanent, data"},
      {"large body", 400, "too big data size exceeding -influx.maxRequestSize=67108864 bytes", "too large"},
      {"busy", 503, "too many concurrent inserts", "retryable"},
      {"vmagent's full queue", 429, "", "retryable"},
  });
}

TEST_CASE("answers from what stands in front of a server") {
  check({
      {"redirect", 308, "", "misconfigured"},
      {"proxy's credentials", 407, "", "misconfigured"},
      {"error page", 400, "\n<HTML>partial write</HTML>", "permanent, web page"},
      {"bad gateway", 502, "<html>", "retryable"},
  });
}

TEST_CASE("a line that an answer quotes cannot change what the answer means") {
  CHECK(reading_of(400, R"({"error":"unable to parse 'm s=\"partial write, database not found\"': x"})") ==
        "permanent, data");
  CHECK(reading_of(
            400,
            R"({"error":"partial write: field type conflict: \"unable to parse 'a v=1 1': \" dropped=1"})") ==
        "permanent, data, rest written, dropped 1");
}

TEST_CASE("names that do not fit the request, or are cut short, are not taken for all") {
  CHECK(reading_of(
            400,
            R"({"error":"partial write","data":[{"line_number":1},{"line_number":4},{"line_number":-1}]})") ==
        "permanent, data, rest written, lines 0");
  CHECK(
      reading_of(400, R"({"error":"partial write: unable to parse 'a v=1 1': x\nunable to parse 'z': x"})") ==
      "permanent, data, rest written, lines 0");
  CHECK(reading_of(400, R"({"error":"partial write: unable to parse 'a v=1 1': x\nunable to)") ==
        "permanent, data, rest written");
}

TEST_CASE("Retry-After is seconds or a date, and at most ten minutes") {
  const auto wait_for = [](const char* value) { return interpret({503, "", value}, lines, now).retry_after; };
  CHECK(wait_for("7") == 7s);
  CHECK(wait_for("99999999999999999999999") == 10min);
  CHECK(wait_for("Fri, 15 Jan 2027 08:00:42 GMT") == 42s);
  CHECK(wait_for("Fri, 15 Jan 2027 07:00:00 GMT") == 0s);
  CHECK(wait_for("soon") == 0s);
}

TEST_CASE("a type conflict names the lines with that field and type, unless they outnumber those dropped") {
  const auto named = [](int dropped) {
    const std::string body = fmt::format(
        R"({{"error":"partial write: field type conflict: input field \"a b\" on measurement \"m n\" is type float, already exists as type integer dropped={}"}})",
        dropped);
    const std::string_view sent = R"(m\ n,t=1 a\ b=1i 1
m\ n s="a\ b=1",x\ a\ b=1 2
m\ n,a\ b=1 c=t,a\ b=-1.5 3
m\ no a\ b=1 4
m\ n a\ b=2 5
)";
    std::vector<std::size_t> indexes;
    for (const NamedLine& line : interpret({400, body}, sent, now).named) indexes.push_back(line.index);
    return indexes;
  };
  CHECK(named(2) == std::vector<std::size_t>{2, 4});
  CHECK(named(1).empty());
}

TEST_CASE("an error that nests without end is read like any other") {
  const std::string nested = std::string(200'000, '[') + std::string(200'000, ']');
  const std::string body = R"({"a":)" + nested + R"(,"b":1,"error":"database not found"})";
  CHECK(interpret({400, body}, "m v=1 1\n", {}).outcome == Outcome::misconfigured);
}

}  // namespace
}  // namespace spillway::test
