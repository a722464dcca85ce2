#include "upstream/complaint.hpp"

#include <ctime>

#include "base/names.hpp"
#include "base/text.hpp"
#include "protocol/added_tags.hpp"
#include "protocol/clean_lines.hpp"

namespace spillway {
namespace {

// What stands between `markers` in the text, and last what follows them. Nothing if one of them is missing.
template <std::size_t count>
std::optional<std::array<std::string_view, count>> between(
    std::string_view text, const std::array<std::string_view, count>& markers) {
  std::array<std::string_view, count> parts;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t at = text.find(markers[index]);
    if (at == std::string_view::npos) return std::nullopt;
    if (index > 0) parts[index - 1] = text.substr(0, at);
    text.remove_prefix(at + markers[index].size());
  }
  parts.back() = text;
  return parts;
}

std::optional<std::uint64_t> leading_number(std::string_view text) {
  return to_integer<std::uint64_t>(text.substr(0, text.find_first_not_of("0123456789")));
}

// How each server starts the name of a type.
constexpr auto type_names = std::to_array<Named<ColumnType>>({
    {"tag", ColumnType::tag},
    {"float", ColumnType::floating},
    {"f64", ColumnType::floating},
    {"FLOAT64", ColumnType::floating},
    {"integer", ColumnType::integer},
    {"i64", ColumnType::integer},
    {"INT64", ColumnType::integer},
    {"unsigned", ColumnType::unsigned_integer},
    {"uinteger", ColumnType::unsigned_integer},
    {"u64", ColumnType::unsigned_integer},
    {"UINT64", ColumnType::unsigned_integer},
    {"string", ColumnType::string},
    {"STRING", ColumnType::string},
    {"bool", ColumnType::boolean},
    {"BOOL", ColumnType::boolean},
});

Cause conflict(std::string_view measurement, std::string_view column, std::string_view type) {
  skip_prefix(type, "iox::column_type::");
  skip_prefix(type, "field::");
  for (const auto& [name, value] : type_names) {
    if (type.starts_with(name)) {
      return TypeConflict{escape_measurement(measurement), escape_tag(column), value};
    }
  }
  return {};
}

Cause read_conflict(std::string_view words) {
  // InfluxDB 1 and 2
  if (const auto it =
          between<3>(words, {"conflict: input field \"", "\" on measurement \"", "\" is type "})) {
    return conflict((*it)[1], (*it)[0], (*it)[2]);
  }
  // InfluxDB 3
  if (const auto it = between<3>(words, {"invalid column type for column '", "', expected ", ", got "})) {
    return conflict("", (*it)[0], (*it)[2]);
  }
  if (const auto it = between<3>(words, {"in line protocol for field '", "' on line ", ", but got "})) {
    return conflict("", (*it)[0], (*it)[2]);
  }
  // Cloud
  if (const auto it = between<4>(words, {"schema conflict: table ", ", already exists: column ", " is type ",
                                         " but schema update has type "})) {
    return conflict((*it)[0], (*it)[1], (*it)[3]);
  }
  // GreptimeDB
  if (const auto it = between<3>(words, {"reason: column ", " expect type ", ", given: "})) {
    return conflict("", (*it)[0], (*it)[2]);
  }
  return {};
}

// RFC 3339, such as 2027-01-15T08:00:00.25+00:00.
std::optional<std::int64_t> parse_time(std::string_view text) {
  const std::string copy(shorten(text, 64));
  std::tm time{};
  const char* rest = ::strptime(copy.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  if (rest == nullptr) return std::nullopt;
  std::int64_t fraction = 0;
  rest += *rest == '.' ? 1 : 0;
  for (std::int64_t unit = 100'000'000; is_digit(*rest); ++rest, unit /= 10) fraction += (*rest - '0') * unit;
  if (::strptime(rest, "%z", &time) == nullptr || time.tm_year < 0 || time.tm_year > 300) return std::nullopt;
  const long offset = time.tm_gmtoff;  // timegm() clears it.
  return (::timegm(&time) - offset) * 1'000'000'000 + fraction;
}

Cause read_cause(std::string_view words) {
  if (Cause cause = read_conflict(words); !std::holds_alternative<std::monostate>(cause)) return cause;
  if (const auto it = between<1>(words, {"minimum acceptable timestamp is "})) {
    return TooOld{parse_time((*it)[0])};
  }
  if (words.contains("beyond retention") || words.contains("outside retention")) return TooOld{};
  if (const auto it = between<3>(words, {"max-values-per-tag limit", " tag=\"", "\" value="})) {
    return TooManySeries{escape_tag((*it)[1])};
  }
  if (words.contains("max-series-per-database") || words.contains("max-values-per-tag")) {
    return TooManySeries{};
  }
  return {};
}

std::optional<std::uint64_t> read_count(std::string_view message, std::string_view lines) {
  // Cloud counts what it took: "partial write error (2 written)".
  if (const auto it = between<1>(message, {"partial write error ("})) {
    const std::uint64_t sent = split_lines(lines).size();
    const auto taken = leading_number((*it)[0]);
    return taken && *taken < sent ? std::optional(sent - *taken) : std::nullopt;
  }
  constexpr std::string_view label = " dropped=";
  const std::size_t at = message.rfind(label);
  // InfluxDB does not count the lines that it quotes.
  if (at == std::string_view::npos || message.contains("partial write: unable to parse")) {
    return std::nullopt;
  }
  return leading_number(message.substr(at + label.size()));
}

}  // namespace

Complaint read_complaint(const ParsedJson& body, std::string_view message, std::string_view lines,
                         bool rest_was_stored) {
  Complaint complaint{.rest_was_stored = rest_was_stored, .named = name_lines(body, message, lines)};
  if (rest_was_stored) complaint.count = read_count(message, lines);
  complaint.cause = read_cause(complaint.named.empty() ? message : complaint.named.front().detail);
  return complaint;
}

}  // namespace spillway
