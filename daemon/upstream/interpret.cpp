#include "upstream/interpret.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <ctime>

#include "base/json.hpp"
#include "base/text.hpp"
#include "upstream/complaint.hpp"

namespace spillway {
namespace {

constexpr Millis longest_retry_after = 10min;

struct Phrase {
  std::string_view words;
  Outcome outcome;
  bool rest_was_stored = false;
};

// Servers use their statuses loosely, so words that are known decide.
constexpr auto phrases = std::to_array<Phrase>({
    // InfluxDB 1 and 2
    {"partial write", Outcome::refused, true},
    {"unable to parse '", Outcome::refused},
    {"field type conflict", Outcome::refused},
    {"points beyond retention policy", Outcome::refused},
    {"database is required", Outcome::misconfigured},
    {"database not found", Outcome::misconfigured},
    {"retention policy not found", Outcome::misconfigured},
    {"no dbrp mapping found", Outcome::misconfigured},
    {"Please provide either orgID or org", Outcome::misconfigured},
    {"gzip: invalid", Outcome::misconfigured},
    {"hinted handoff queue not empty", Outcome::written},
    {"cache-max-memory-size exceeded", Outcome::unavailable},
    {"engine is closed", Outcome::unavailable},
    // InfluxDB 3 and Cloud
    {"no data written", Outcome::refused},
    {"parsing failed for write_lp endpoint", Outcome::refused},
    {"line protocol parsing error", Outcome::refused},
    {"line protocol parse failed", Outcome::refused},
    {"parsing for line protocol failed", Outcome::refused},
    {"failed to parse line protocol", Outcome::refused},
    {"body content is not valid utf8", Outcome::refused},
    {"outside of the retention period", Outcome::refused},
    {"schema conflict", Outcome::refused},
    {"service limit reached", Outcome::refused},
    {"max request size", Outcome::too_large},
    {"Adding a new database would exceed limit", Outcome::misconfigured},
    {"invalid character in database", Outcome::misconfigured},
    {"db name did not start with", Outcome::misconfigured},
    {"db name too long", Outcome::misconfigured},
    {"cannot write to soft-deleted database", Outcome::misconfigured},
    {"error from wal", Outcome::unavailable},
    {"object store error", Outcome::unavailable},
    // VictoriaMetrics
    {"incorrect influx line", Outcome::refused},
    {"too long line", Outcome::refused},
    {"too big data size", Outcome::too_large},
    {"unsupported path requested", Outcome::misconfigured},
    // GreptimeDB
    {" expect type ", Outcome::refused},
});

// Servers go on to quote lines, and a line can say what it likes. So the earliest phrase wins, and one that
// would hold the queue up, or pass for success, counts only if no line says it too. Success also takes
// having the lines to look at.
const Phrase* find_phrase(std::string_view message, std::string_view lines) {
  const Phrase* found = nullptr;
  std::size_t earliest = std::string_view::npos;
  for (const Phrase& phrase : phrases) {
    const std::size_t at = message.find(phrase.words);
    if (at >= earliest || (phrase.outcome != Outcome::refused && lines.contains(phrase.words))) continue;
    if (phrase.outcome == Outcome::written && lines.empty()) continue;
    earliest = at;
    found = &phrase;
  }
  return found;
}

Outcome outcome_of_4xx(int status) {
  switch (status) {
    case 401:
    case 407:
      return Outcome::misconfigured;
    case 408:
    case 499:
      return Outcome::unavailable;
    case 413:
      return Outcome::too_large;
    case 429:
      return Outcome::overloaded;
    default:
      return Outcome::unexplained;
  }
}

// A server that fails may blame lines that are good, so such words are not believed.
Outcome outcome_of_5xx(int status, std::string_view message, const Phrase* phrase) {
  if (status == 503) return Outcome::unavailable;
  if (phrase != nullptr && phrase->outcome != Outcome::refused) return phrase->outcome;
  // InfluxDB Enterprise says "partial write" alone when too few replicas have answered.
  return message.ends_with("timeout") || message == "partial write" ? Outcome::unavailable : Outcome::crashed;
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

std::string_view message_in(const ParsedJson& json, std::string_view body) {
  for (const char* key : {"error", "message"}) {
    if (const std::string_view message = string_member(json, key); !message.empty()) return message;
  }
  return trim(body);
}

}  // namespace

Answer interpret(const Response& response, std::string_view lines, WallTime now,
                 std::span<const std::uint64_t> success_status) {
  const int status = response.status;
  const bool is_2xx = status / 100 == 2;
  if (status == 204 || (is_2xx && trim(response.body).empty())) return {.status = status};

  const ParsedJson json = parse_leniently(response.body);
  const std::string_view message = message_in(json, response.body);
  const std::string_view words = is_web_page(message) ? "" : message;
  const Phrase* phrase = find_phrase(words, lines);
  Answer answer{.status = status,
                .message = std::string(message),
                .retry_after = parse_retry_after(response.retry_after, now)};

  if (status >= 500) {
    answer.outcome = outcome_of_5xx(status, words, phrase);
  } else if (status >= 400) {
    answer.outcome = phrase != nullptr ? phrase->outcome : outcome_of_4xx(status);
  } else if (!is_2xx) {
    answer.outcome = status >= 300 ? Outcome::misconfigured : Outcome::unavailable;
  } else if ((phrase != nullptr && phrase->outcome == Outcome::refused) ||
             !name_lines(json, words, lines).empty()) {
    answer.outcome = Outcome::refused;
  } else if (!std::ranges::contains(success_status, static_cast<std::uint64_t>(status))) {
    answer.outcome = Outcome::misconfigured;  // Most likely a web page, and nothing was stored.
  }

  if (answer.outcome == Outcome::refused) {
    answer.complaint = read_complaint(json, words, lines, is_2xx || phrase->rest_was_stored);
  }
  return answer;
}

}  // namespace spillway
