#include "upstream/interpret.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <ctime>

#include "base/json.hpp"
#include "base/text.hpp"
#include "upstream/named_lines.hpp"

namespace spillway {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr Millis longest_retry_after = 10min;

struct Meaning {
  Outcome outcome = Outcome::permanent;
  Clue clue = Clue::none;
  bool rest_written = false;
};

constexpr Meaning written{Outcome::written};
constexpr Meaning passing{Outcome::retryable};
constexpr Meaning crash{Outcome::retryable, Clue::crash};
constexpr Meaning misconfigured{Outcome::misconfigured};
constexpr Meaning too_large{Outcome::too_large};
constexpr Meaning partly_written{Outcome::permanent, Clue::bad_data, true};
constexpr Meaning nothing_written{Outcome::permanent, Clue::bad_data};
constexpr Meaning unexplained{Outcome::permanent};

struct Phrase {
  std::string_view words;
  Meaning meaning;
};

// A 400, 422 or 500 can mean anything, so the words decide. The earliest in the message wins, because servers
// go on to quote lines, and a line can say what it likes.
constexpr auto phrases = std::to_array<Phrase>({
    // InfluxDB 1 and 2
    {"partial write", partly_written},
    {"unable to parse '", nothing_written},
    {"field type conflict", nothing_written},
    {"points beyond retention policy", nothing_written},
    {"database is required", misconfigured},
    {"database not found", misconfigured},
    {"retention policy not found", misconfigured},
    {"hinted handoff queue not empty", written},
    {"cache-max-memory-size exceeded", passing},
    {"engine is closed", passing},
    {"gzip: invalid", misconfigured},
    // InfluxDB 3 and Cloud
    {"parsing failed for write_lp endpoint", nothing_written},
    {"line protocol parsing error", nothing_written},
    {"line protocol parse failed", nothing_written},
    {"parsing for line protocol failed", nothing_written},
    {"failed to parse line protocol", nothing_written},
    {"body content is not valid utf8", nothing_written},
    {"max request size", too_large},
    {"Adding a new database would exceed limit", misconfigured},
    {"in database name", misconfigured},
    {"error from wal", passing},
    // VictoriaMetrics
    {"incorrect influx line", nothing_written},
    {"too long line", nothing_written},
    {"too big data size", too_large},
    {"unsupported path requested", misconfigured},
});

Meaning meaning_of_status(int status) {
  if (status >= 200 && status < 300) return written;
  if (status == 500) return crash;
  if (status < 200 || status > 500 || status == 408 || status == 429 || status == 499) return passing;
  if (status < 400 || status == 401 || status == 403 || status == 404 || status == 407) return misconfigured;
  return status == 413 ? too_large : unexplained;
}

Meaning meaning_of(int status, std::string_view message) {
  Meaning meaning = meaning_of_status(status);
  if (status != 400 && status != 422 && status != 500) return meaning;
  if (status == 500 && message.ends_with("timeout")) meaning = passing;
  std::size_t earliest = none;
  for (const Phrase& phrase : phrases) {
    const std::size_t at = message.find(phrase.words);
    if (at < earliest) {
      earliest = at;
      meaning = phrase.meaning;
    }
  }
  return meaning;
}

bool is_web_page(std::string_view body) {
  return boost::istarts_with(trim(body), "<html") || boost::istarts_with(trim(body), "<!doctype html");
}

Millis parse_retry_after(const std::string& value, WallTime now) {
  using std::chrono::seconds;
  std::tm date{};
  std::int64_t wait = 0;
  if (!value.empty() && std::ranges::all_of(value, is_digit)) {
    wait = to_integer<std::int64_t>(value).value_or(INT64_MAX);
  } else if (::strptime(value.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) != nullptr) {
    wait = ::timegm(&date) - WallClock::to_time_t(now);
  }
  return std::clamp(seconds(wait), 0s, std::chrono::duration_cast<seconds>(longest_retry_after));
}

std::uint64_t dropped_count(std::string_view message) {
  constexpr std::string_view label = " dropped=";
  const std::size_t at = message.rfind(label);
  if (at == none) return 0;
  message.remove_prefix(at + label.size());
  return to_integer<std::uint64_t>(take_until(message, ' ')).value_or(0);
}

}  // namespace

Answer interpret(const Response& response, std::string_view lines, WallTime now) {
  if (meaning_of_status(response.status).outcome == Outcome::written) return {.status = response.status};

  const ParsedJson json = parse_leniently(response.body);
  std::string_view message = string_member(json, "error");
  if (message.empty()) message = string_member(json, "message");
  if (message.empty()) message = trim(response.body);

  const bool web_page = is_web_page(message);
  const Meaning meaning = meaning_of(response.status, web_page ? "" : message);
  Answer answer{
      .outcome = meaning.outcome,
      .clue = web_page && meaning.outcome == Outcome::permanent ? Clue::web_page : meaning.clue,
      .status = response.status,
      .message = std::string(message),
      .retry_after = parse_retry_after(response.retry_after, now),
      .rest_written = meaning.rest_written,
  };
  if (answer.clue == Clue::bad_data) {
    if (answer.rest_written && json.is_object()) answer.dropped = dropped_count(message);
    name_refused_lines(json, message, lines, answer);
    answer.all_named = answer.all_named && answer.dropped == 0;
  }
  return answer;
}

}  // namespace spillway
