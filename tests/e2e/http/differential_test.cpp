// Whatever a real InfluxDB stores when it is sent directly, it stores the same through the daemon.

#include <random>
#include <regex>

#include "e2e/http/client.hpp"
#include "support/influxdb.hpp"

namespace spillway::test {
namespace {

/// Lines as careless senders write them. Each has its own measurement, so that none affects another.
class UntidyLines {
 public:
  explicit UntidyLines(unsigned seed) : random_(seed) {}

  std::string line(std::size_t number) {
    std::string body = pick({"", "", "\\ x", "\\,x", "=x", "é"});
    for (std::size_t tag = below(4); tag-- > 0;) body += fmt::format(",{}{}={}", key(), tag, tag_value());
    body += pick({" ", " ", " ", "  "});
    for (std::size_t field = below(3); field > 0; --field) {
      body += fmt::format("f{}{}={},", key(), field, value());
    }
    body += "v=" + value();
    if (below(3) == 0) {
      body.replace(below(body.size() + 1), below(2),
                   pick({"", " ", ",", "=", "\"", "\\", "\t", "\r", "\x01", "-", ".", "e", "\xE9"}));
    }
    const std::string before = pick({"", "", "", " ", "\t", "# note\n", "\n", std::string_view("\0", 1)});
    return fmt::format("{}m{}_{} {}{}", before, number, body, 1'700'000'000'000'000'000 + number,
                       pick({"", "\n", "\n", " \n", "\r\n", "\n\n", std::string_view("\n\0", 2)}));
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::string pick(std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[below(choices.size())]);
  }

  std::string key() { return pick({"k", "host", "a\\ b", "a\\=b", "a\\,b", "größe", "_k", "k\"", "k\\k"}); }

  std::string tag_value() {
    return pick({"a", "web-1", "a\\ b", "a\\,b", "a\\=b", "=a", "\"a\"", "C:\\dir", "a\\\\b", "東京",
                 "caf\xE9", "1"});
  }

  std::string value() {
    if (below(2) == 0) {
      return pick({"1", "-0", "007", ".5", "-.5", "1.", "1.e2", "-1.25e+02", "1E-400", "5i", "-007i",
                   "9223372036854775807i", "t", "True", "FALSE",
                   "0.1234567890123456789012345678901234567890"});
    }
    std::string text = "\"";
    while (below(4) > 0) {
      text += pick(
          {"word", " ", ",", "=", "\\\"", "\\\\", "\\n", "\n", "\t", "\"B\"", "\"\"", "✓", "\xB0 C", "#"});
    }
    return text + '"';
  }

  std::mt19937 random_;
};

/// The rows of "Where InfluxDB 1 differs" in docs/lines.md that these lines can meet.
bool is_listed_exception(const std::string& line) {
  static const std::regex exceptions(
      "\x01|\r[^\n]"        // a control character in a name
      R"(|\\\\[, =])"       // two backslashes before a delimiter
      R"(|\n[^"]*="[^, ])"  // a bare quote after a raw newline and an equals sign
      R"(|"[^", ] )"        // text after a string
  );
  return std::regex_search(line, exceptions);
}

/// One query for each line, since a query over several measurements would merge the types of their fields.
std::string stored_for_line(std::size_t number, const InfluxDb& influx, const std::string& database) {
  const Json result = influx.query(fmt::format("SELECT * FROM /^m{}_/ GROUP BY *", number), database);
  // InfluxDB prints U+FFFD for each byte that is not UTF-8. The daemon stores one for a broken character.
  static const std::regex replacements("(\uFFFD)+");
  return result.has("series") ? std::regex_replace(result["series"].dump(), replacements, "\uFFFD") : "";
}

TEST_CASE("untidy lines that InfluxDB stores are stored the same through the daemon") {
  const InfluxDb influx({"metrics", "direct"});
  const Daemon daemon(over_http({.url = influx.url()}));
  UntidyLines untidy(1);
  Lines lines;
  for (std::size_t number = 0; number < 250; ++number) {
    // One to a request, since InfluxDB lets a bad line swallow the next.
    lines.push_back(untidy.line(number));
    http_call("POST", influx.url(), "/write?db=direct", lines.back());
    post(daemon, write_target, lines.back());
  }
  drain(daemon);

  std::size_t same = 0;
  for (std::size_t number = 0; number < lines.size(); ++number) {
    const std::string direct = stored_for_line(number, influx, "direct");
    if (direct.empty()) continue;
    const std::string relayed = stored_for_line(number, influx, "metrics");
    if (relayed == direct) {
      ++same;
    } else {
      CHECK_MESSAGE(is_listed_exception(lines[number]), lines[number], "\ndirectly: ", direct,
                    "\nrelayed: ", relayed);
    }
  }
  CHECK(same > lines.size() / 2);
}

/// A request in which DB stands for the database, LINE for a line of 32 bytes, and LENGTH for its header.
struct HandWritten {
  std::string text;
  bool is_listed_exception = false;  ///< In "Requests that InfluxDB 1 reads differently" in docs/lines.md.
};

std::vector<HandWritten> hand_written_requests() {
  const std::string start = "POST /write?db=DB HTTP/1.1\r\nHost: h\r\n";
  const std::string plain = start + "LENGTH\r\n\r\nLINE";
  const std::string in_chunks = start + "Transfer-Encoding: chunked\r\n";
  const std::string empty = start + "Content-Length: 0\r\n\r\n";
  const auto with_header = [&](const std::string& header) {
    return start + header + "\r\nLENGTH\r\n\r\nLINE";
  };
  const auto with_start = [](const std::string& line) { return line + "\r\nHost: h\r\nLENGTH\r\n\r\nLINE"; };
  return {
      {plain},
      {"POST /write?db=DB HTTP/1.1\nHost: h\nLENGTH\n\nLINE"},
      {"POST /write?db=DB HTTP/1.1\r\nHost: h\nLENGTH\r\n\nLINE"},
      {"POST /write?db=DB HTTP/1.0\r\nLENGTH\r\n\r\nLINE"},
      {with_start("POST /write?db=DB HTTP/1.2")},
      {with_start("POST http://h:8086/write?db=DB HTTP/1.1")},
      {with_start("POST /write?db=DB&u=me&p=100% HTTP/1.1")},
      {with_start("POST /write?p=%zz%4&db=DB HTTP/1.1")},
      {with_start("POST /write?db=DB&p=\xE9\"{|}[^]<`>\\# HTTP/1.1")},
      {with_start("POST /write?&&%64b=DB&rp=&precision=&x&db=other HTTP/1.1")},
      {empty + "\r\n" + plain},
      {empty + "\n\n" + plain},
      {with_header("X-Note: folded\r\n\tover two lines")},
      {with_header("X-Empty:")},
      {with_header(": no name")},
      {with_header("X-Place: caf\xE9")},
      {with_header("Cookie: " + std::string(30'000, 'x'))},
      {with_header("Connection: not a;list")},
      {with_header("Content-Encoding: utf-8")},
      {with_header("Content-Type: application/x-www-form-urlencoded")},
      {with_header("LENGTH")},
      {start + "content-length:032 \t\r\n\r\nLINE"},
      {start + "Content-Length:\r\n 32\r\n\r\nLINE"},
      {in_chunks + "\r\n20;a b\r\nLINE\r\n0\r\nX-Trailer: y\r\n\r\n"},
      {in_chunks + "\r\n020 \r\nLINE\r\n0\r\n\r\n"},
      {in_chunks + "Content-Length: 5\r\n\r\n20\r\nLINE\r\n0\r\n\r\n"},
      {with_start("POST /write?db=DB&precision=unheard-of HTTP/1.1"), true},
      {with_header("Content-Encoding: deflate"), true},
      {with_header("Origin: http://example.com"), true},
      {with_header("Cookie: " + std::string(70'000, 'x')), true},
  };
}

void send_by_hand(const std::string& server, const std::string& database, std::string text,
                  std::size_t number) {
  const std::size_t requests = text.find("POST") == text.rfind("POST") ? 1 : 2;
  text = std::regex_replace(text, std::regex("DB"), database);
  text = std::regex_replace(text, std::regex("LENGTH"), "Content-Length: 32");
  text = std::regex_replace(text, std::regex("LINE"),
                            fmt::format("{:<32}", fmt::format("m{}_ v=1 1700000000000000000", number)));
  HttpConnection client(server);
  client.send(text);
  for (std::size_t count = 0; count < requests; ++count) client.response();
}

TEST_CASE("hand-written requests that InfluxDB stores are stored the same through the daemon") {
  const InfluxDb influx({"metrics", "direct"});
  const Daemon daemon(over_http({.url = influx.url()}));
  const std::vector<HandWritten> requests = hand_written_requests();
  for (std::size_t number = 0; number < requests.size(); ++number) {
    send_by_hand(influx.url(), "direct", requests[number].text, number);
    send_by_hand(daemon.address(), "metrics", requests[number].text, number);
  }
  drain(daemon);

  std::size_t stored = 0;
  for (std::size_t number = 0; number < requests.size(); ++number) {
    INFO(requests[number].text.substr(0, 200));
    // How much InfluxDB takes depends on the version of Go that built it.
    const std::string direct = stored_for_line(number, influx, "direct");
    if (direct.empty()) continue;
    ++stored;
    CHECK(stored_for_line(number, influx, "metrics") == (requests[number].is_listed_exception ? "" : direct));
  }
  CHECK(stored + 4 >= requests.size());
}

}  // namespace
}  // namespace spillway::test
