#include "upstream/interpret.hpp"

#include <doctest/doctest.h>

#include <fmt/format.h>
#include <array>

namespace spillway::test {
namespace {

constexpr std::string_view lines = "a v=1 1\nb v=1u 2\nc s=\"x\ny\",v=1u 3\n";
const WallTime now = WallClock::from_time_t(1'800'000'000);

std::string describe(const Cause& cause) {
  constexpr std::array types{"tag", "float", "integer", "unsigned", "string", "boolean"};
  if (const auto* conflict = std::get_if<TypeConflict>(&cause)) {
    return fmt::format(", {}.{} as {}", conflict->measurement, conflict->column,
                       types.at(static_cast<std::size_t>(conflict->refused_type)));
  }
  if (const auto* old = std::get_if<TooOld>(&cause)) {
    return old->oldest_allowed ? fmt::format(", before {}", *old->oldest_allowed) : ", old";
  }
  if (const auto* series = std::get_if<TooManySeries>(&cause)) return ", new series " + series->tag;
  return "";
}

// Such as "refused, rest stored, lines 1 2".
std::string reading_of(int status, const std::string& body) {
  constexpr std::array outcomes{"written",     "refused",    "unexplained", "crashed",
                                "unavailable", "overloaded", "too large",   "misconfigured"};
  const Answer answer = interpret({status, body}, lines, now);
  const auto& [rest_was_stored, count, named, cause] = answer.complaint;
  std::string text = outcomes.at(static_cast<std::size_t>(answer.outcome));
  if (rest_was_stored) text += ", rest stored";
  if (count) text += fmt::format(", count {}", *count);
  if (!named.empty()) text += ", lines";
  for (const NamedLine& line : named) text += fmt::format(" {}", line.index);
  return text + describe(cause);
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
       "refused, lines 0 1"},
      {"some lines do not parse", 400,
       R"({"error":"partial write: unable to parse 'b v=1u 2': invalid number\nunable to parse 'c s=\"x\ny\",v=1u 3': invalid number dropped=0"})",
       "refused, rest stored, lines 1 2"},
      {"type conflict", 400,
       R"({"error":"partial write: field type conflict: input field \"v\" on measurement \"a\" is type float, already exists as type integer dropped=1"})",
       "refused, rest stored, count 1, a.v as float"},
      {"beyond retention", 400, R"({"error":"partial write: points beyond retention policy dropped=3"})",
       "refused, rest stored, count 3, old"},
      {"too many values", 400,
       R"x({"error":"partial write: max-values-per-tag limit exceeded (5/5) dropped=2"})x",
       "refused, rest stored, count 2, new series "},
      {"too many series", 400,
       R"({"error":"partial write: max-series-per-database limit exceeded: (9) dropped=1"})",
       "refused, rest stored, count 1, new series "},
      {"newer wording", 400,
       R"({"error":"partial write: dropped 2 points outside retention policy of duration 1h dropped=2 for database: d for retention policy: r"})",
       "refused, rest stored, count 2, old"},
      {"no database given", 400, R"({"error":"database is required"})", "misconfigured"},
      {"unknown database", 404, R"({"error":"database not found: \"x\""})", "misconfigured"},
      {"wrong password", 401, R"({"error":"authorization failed"})", "misconfigured"},
      {"no credentials", 401, R"({"error":"unable to parse authentication credentials"})", "misconfigured"},
      {"no right to write", 403, R"({"error":"\"u\" user is not authorized to write"})", "unexplained"},
      {"large body", 413, R"({"error":"Request Entity Too Large"})", "too large"},
      {"unknown retention policy", 500, R"({"error":"retention policy not found: x"})", "misconfigured"},
      {"full cache", 500, R"x({"error":"engine: cache-max-memory-size exceeded: (1/1)"})x", "unavailable"},
      {"timeout", 500, R"({"error":"timeout"})", "unavailable"},
      {"closed engine", 500, R"({"error":"engine is closed"})", "unavailable"},
      {"throttled", 503, "request throttled, queue full", "unavailable"},
      {"hinted handoff", 500, R"({"error":"write failed: hinted handoff queue not empty"})", "written"},
  });
}

TEST_CASE("the answers of InfluxDB 2") {
  check({
      {"lines do not parse", 400, R"({"code":"invalid","message":"unable to parse 'b v=1u 2': bad"})",
       "refused, lines 1"},
      {"partial write", 422,
       R"({"code":"unprocessable entity","message":"failure writing points to database: partial write: field type conflict dropped=1"})",
       "refused, rest stored, count 1"},
      {"unknown bucket", 404, R"({"code":"not found","message":"bucket \"b\" not found"})", "unexplained"},
      {"unknown organization", 404, R"({"code":"not found","message":"organization name \"o\" not found"})",
       "unexplained"},
      {"no mapping", 404, R"({"code":"not found","message":"no dbrp mapping found"})", "misconfigured"},
      {"unauthorized", 401, R"({"code":"unauthorized","message":"unauthorized access"})", "misconfigured"},
      {"forbidden", 403, R"({"code":"forbidden","message":"insufficient permissions"})", "unexplained"},
      {"internal error", 500,
       R"({"code":"internal error","message":"unexpected error writing points to database: x"})", "crashed"},
      {"broken gzip", 500, R"({"code":"internal error","message":"gzip: invalid header"})", "misconfigured"},
      {"expired request", 408, "", "unavailable"},
      {"abandoned request", 499, "", "unavailable"},
  });
}

TEST_CASE("the answers of InfluxDB 3") {
  check({
      {"partial write", 400,
       R"({"error":"partial write of line protocol occurred","data":[{"error_message":"x","line_number":3,"original_line":"a v=1 1"},{"line_number":2}]})",
       "refused, rest stored, lines 1 2"},
      {"column limit", 422,
       R"({"error":"partial write of line protocol occurred","data":[{"line_number":1}]})",
       "refused, rest stored, lines 0"},
      {"first bad line, to 3.9", 400,
       R"({"error":"parsing failed for write_lp endpoint","data":{"line_number":2}})", "refused, lines 1"},
      {"first bad line, 3.10", 400, R"({"error":"line protocol parsing error","data":{"line_number":2}})",
       "refused, lines 1"},
      {"large body", 413, "max request size (10485760 bytes) exceeded", "too large"},
      {"large body, to 3.8", 500, "max request size (10485760 bytes) exceeded", "too large"},
      {"not UTF-8", 400, "body content is not valid utf8", "refused"},
      {"not UTF-8, to 3.8", 500, "body content is not valid utf8", "crashed"},
      {"database limit", 422, R"({"error":"Adding a new database would exceed limit of 5 databases"})",
       "misconfigured"},
      {"bad database name", 400, R"({"error":"invalid character in database name"})", "misconfigured"},
      {"malformed header, which a control then tells from bad data", 400,
       "Authorization header was malformed", "unexplained"},
      {"unauthorized", 401, "", "misconfigured"},
      {"forbidden", 403, "", "unexplained"},
      {"v2 path", 400, R"({"code":"invalid","message":"write buffer error: line protocol parse failed: x"})",
       "refused"},
      {"v2 path, older", 400,
       R"({"code":"invalid","message":"write buffer error: parsing for line protocol failed"})", "refused"},
      {"v2 path, large body", 413, R"({"code":"request too large","message":"max request size"})",
       "too large"},
      {"v2 path, failing log", 400, R"({"code":"invalid","message":"write buffer error: error from wal: x"})",
       "unavailable"},
  });
}

TEST_CASE("the answers of InfluxDB Cloud") {
  check({
      {"partial write", 400,
       R"({"code":"invalid","line":2,"message":"partial write has occurred, errors on line 2"})",
       "refused, rest stored, lines 1"},
      {"nothing parsed", 400, R"({"code":"invalid","line":1,"message":"failed to parse line protocol: x"})",
       "refused, lines 0"},
      {"partial write, TSM", 400, R"({"code":"invalid","message":"partial write error (2 written): x"})",
       "refused, rest stored, count 1"},
      {"quota", 429, "", "overloaded"},
      {"unavailable", 503, "", "unavailable"},
  });
}

TEST_CASE("the answers of VictoriaMetrics") {
  check({
      {"bad lines before 1.105", 204, "", "written"},
      {"the v3 path", 400, R"(remoteAddr: "x"; unsupported path requested: "/api/v3/write_lp")",
       "misconfigured"},
      {"long line", 400, "cannot read influx line protocol data: too long line: more than 262144 bytes",
       "refused"},
      {"bad line", 400, R"(remoteAddr: "x"; incorrect influx line "b v=1u 2\nc": x)", "refused"},
      {"large body", 400, "too big data size exceeding -influx.maxRequestSize=67108864 bytes", "too large"},
      {"busy", 503, "too many concurrent inserts", "unavailable"},
      {"vmagent's full queue", 429, "", "overloaded"},
  });
}

TEST_CASE("answers from what stands in front of a server") {
  check({
      {"redirect", 308, "", "misconfigured"},
      {"proxy's credentials", 407, "", "misconfigured"},
      {"error page", 400, "\n<HTML>partial write</HTML>", "unexplained"},
      {"bad gateway", 502, "<html>", "crashed"},
  });
}

TEST_CASE("a line that an answer quotes cannot change what the answer means") {
  constexpr std::string_view misleading = "log s=\"database not found\" 1\n";
  CHECK(interpret({400, "I do not like " + std::string(misleading)}, misleading, now).outcome ==
        Outcome::unexplained);
  CHECK(reading_of(400, R"({"error":"unable to parse 'm s=\"partial write, database not found\"': x"})") ==
        "refused");
  CHECK(reading_of(
            400,
            R"({"error":"partial write: field type conflict: \"unable to parse 'a v=1 1': \" dropped=1"})") ==
        "refused, rest stored, count 1");
}

TEST_CASE("names that do not fit the request, or are cut short, name nothing") {
  CHECK(reading_of(
            400,
            R"({"error":"partial write","data":[{"line_number":1},{"line_number":4},{"line_number":-1}]})") ==
        "refused, rest stored, lines 0");
  CHECK(reading_of(400, R"({"error":"partial write: unable to parse 'z': x dropped=0"})") ==
        "refused, rest stored");
  CHECK(reading_of(400, R"({"error":"partial write: unable to parse 'a v=1 1': x\nunable to)") ==
        "refused, rest stored");
}

TEST_CASE("a 2xx means written only if it has no body, or the configuration vouches for it") {
  check({
      {"204", 204, "ignored", "written"},
      {"an empty 200, as from Mimir", 200, "\n", "written"},
      {"InfluxDB 2's own web page", 200, "<!doctype html><html>partial write</html>", "misconfigured"},
      {"Cloud's list of links", 200, R"({"authorizations":"/api/v2/authorizations"})", "misconfigured"},
      {"a plain word", 202, "OK", "misconfigured"},
  });
  constexpr std::array<std::uint64_t, 1> vouched{200};
  // Requests that are sent ahead no longer have their lines.
  CHECK(interpret({200, R"({"data":[{"line_number":7}]})"}, "", now, vouched).outcome == Outcome::refused);
  CHECK(interpret({400, "bad line: hinted handoff queue not empty"}, "", now).outcome != Outcome::written);
  CHECK(interpret({200, "OK"}, lines, now, vouched).outcome == Outcome::written);
  CHECK(interpret({202, "OK"}, lines, now, vouched).outcome == Outcome::misconfigured);
  CHECK(interpret({200, R"({"error":"partial write: x dropped=1"})"}, lines, now, vouched).outcome ==
        Outcome::refused);
}

TEST_CASE("the rarer answers of InfluxDB") {
  check({
      {"no org", 400, R"({"code":"invalid","message":"Please provide either orgID or org"})",
       "misconfigured"},
      {"a field named time", 400,
       R"({"error":"partial write: invalid field name: input field \"time\" on measurement \"a\" is invalid. Field \"time\" has been stripped from point. dropped=0 for database: d"})",
       "refused, rest stored, count 0"},
      {"too few replicas", 500, R"({"error":"partial write"})", "unavailable"},
      {"a 500 that blames lines", 500, R"({"error":"partial write: field type conflict dropped=1"})",
       "crashed"},
      {"a bad character in the name", 400, "invalid character in database or rp name: must be ASCII",
       "misconfigured"},
      {"a bad start of the name", 400, "db name did not start with a number or letter", "misconfigured"},
      {"a long name", 400, "db name too long: max 64", "misconfigured"},
      {"a deleted database", 400, R"({"error":"cannot write to soft-deleted database 'd'"})",
       "misconfigured"},
      {"a failing catalog", 400,
       R"({"code":"invalid","message":"write buffer error: catalog update error: object store error: x"})",
       "unavailable"},
      {"a type conflict on 3's v1 path", 400,
       R"({"error":"line protocol parsing error","data":{"error_message":"invalid column type for column 'v', expected iox::column_type::field::float, got iox::column_type::field::uinteger","line_number":2}})",
       "refused, lines 1, .v as unsigned"},
      {"a type conflict on 3's v2 path", 400,
       R"({"code":"invalid","message":"write buffer error: line protocol parse failed: invalid field value in line protocol for field 'a b' on line 1: expected type iox::column_type::field::integer, but got iox::column_type::field::string"})",
       "refused, .a\\ b as string"},
  });
}

TEST_CASE("the rarer answers of InfluxDB Cloud") {
  check({
      {"a 201 that names lines", 201,
       R"({"code":"invalid","line":2,"message":"failed to parse line protocol: errors encountered on line(s): error parsing line 2 (1-based): x\nerror parsing line 3 (1-based): y"})",
       "refused, rest stored, lines 1 2"},
      {"a list of lines", 400,
       R"({"code":"invalid","line":1,"message":"partial write has occurred, errors encountered on line(s): line 1: bad s=\"see line 2: x\" line 3: y"})",
       "refused, rest stored, lines 0 2"},
      {"all refused", 400,
       R"({"code":"invalid","message":"no data written, errors encountered on line(s): line 1: x\nline 2: y\nline 3: z"})",
       "refused, lines 0 1 2"},
      {"too old", 422,
       R"({"message":"dml handler error: data in table a is outside of the retention period: minimum acceptable timestamp is 2027-01-15T08:00:00.25+00:00, but observed timestamp 1970-01-01T00:00:00+00:00 is older."})",
       "refused, before 1800000000250000000"},
      {"too old, with a status that means something else", 403,
       R"({"message":"dml handler error: data in table a is outside of the retention period: minimum acceptable timestamp is 2027-01-15T09:00:00+01:00"})",
       "refused, before 1800000000000000000"},
      {"a type conflict", 400,
       R"({"message":"dml handler error: schema conflict: table a, already exists: column v is type f64 but schema update has type i64"})",
       "refused, a.v as integer"},
      {"too many tables", 400, R"({"message":"dml handler error: service limit reached: x"})", "refused"},
      {"an explicit schema", 400,
       R"x({"message":"partial write error (1 written): unable to parse 'b v=1u 2': schema: x"})x",
       "refused, rest stored, count 2, lines 1"},
  });
}

TEST_CASE("the answers of QuestDB, Mimir and GreptimeDB") {
  check({
      {"QuestDB's first bad line", 400,
       R"({"code":"invalid","message":"failed to parse line protocol:errors encountered on line(s):\nerror in line 2: x","line":2})",
       "refused, lines 1"},
      {"QuestDB's full disk", 500,
       R"({"code":"internal error","message":"failed to parse line protocol:errors encountered on line(s):write error: a, errno: 28, x","line":1})",
       "crashed"},
      {"Mimir's bad data", 400, "", "unexplained"},
      {"Mimir's limit on one request", 429, "", "overloaded"},
      {"GreptimeDB's type conflict", 400,
       R"x({"error":"Invalid request to region 1, reason: column v expect type Int64(Int64Type), given: FLOAT64(10)"})x",
       "refused, .v as float"},
  });
}

TEST_CASE("Retry-After is seconds or a date, and at most ten minutes") {
  const auto wait_for = [](const char* value) { return interpret({503, "", value}, lines, now).retry_after; };
  CHECK(wait_for("7") == 7s);
  CHECK(wait_for("99999999999999999999999") == 10min);
  CHECK(wait_for("Fri, 15 Jan 2027 08:00:42 GMT") == 42s);
  CHECK(wait_for("Fri, 15 Jan 2027 07:00:00 GMT") == 0s);
  CHECK(wait_for("soon") == 0s);
}

TEST_CASE("an error that nests without end is read like any other") {
  const std::string nested = std::string(200'000, '[') + std::string(200'000, ']');
  const std::string body = R"({"a":)" + nested + R"(,"b":1,"error":"database not found"})";
  CHECK(interpret({400, body}, "m v=1 1\n", {}).outcome == Outcome::misconfigured);
}

}  // namespace
}  // namespace spillway::test
