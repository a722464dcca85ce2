#include "upstream/named_lines.hpp"

#include <map>

#include "base/text.hpp"
#include "protocol/added_tags.hpp"
#include "protocol/clean_lines.hpp"
#include "protocol/parser.hpp"

namespace spillway {
namespace {

std::string_view without_dropped_count(std::string_view message) {
  return message.substr(0, message.rfind(" dropped="));
}

// InfluxDB 1 and 2: "unable to parse '<line>': <why>" for each, in order and joined by newlines.
void name_by_quotes(std::string_view message, std::string_view lines, Answer& answer) {
  constexpr std::string_view opening = "unable to parse '";
  const std::size_t first = message.find(opening);
  if (first == std::string_view::npos || contains(message.substr(0, first), "\"")) return;
  message.remove_prefix(first);
  for (std::size_t index = 0; !lines.empty() && !message.empty(); ++index) {
    const std::string_view line = take_line(lines);
    std::string_view rest = message;
    if (!skip_prefix(rest, opening) || !skip_prefix(rest, line.substr(0, line.size() - 1)) ||
        !skip_prefix(rest, "': ")) {
      continue;
    }
    const std::string_view why = take_until(rest, '\n');
    answer.named.push_back({index, "unable to parse: " + std::string(without_dropped_count(why))});
    message = rest;
  }
  answer.all_named = message.empty();
}

// Removes and returns what stands before `marker`, which goes too. Nothing if there is no marker.
std::optional<std::string_view> take_before(std::string_view& text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view part = text.substr(0, at);
  text.remove_prefix(at + marker.size());
  return part;
}

std::string_view type_of(std::string_view value) {
  if (value.starts_with('"')) return "string";
  if (!is_digit(value.front()) && value.front() != '-') return "boolean";
  if (value.ends_with('i')) return "integer";
  return value.ends_with('u') ? "unsigned" : "float";
}

// After a complete parse.
bool has_field(const Parser& parser, std::string_view key, std::string_view type) {
  const Line& line = parser.line();
  const char* delimiter = line.tags.start(line.tags.size());
  for (const std::string_view value : parser.values()) {
    if (trim({delimiter + 1, value.begin() - 1}) == key && type_of(value) == type) return true;
    delimiter = value.end();
  }
  return false;
}

// InfluxDB 1 and 2: `input field "<key>" on measurement "<name>" is type <type>, already exists as ...`.
void name_by_conflict(std::string_view message, std::string_view lines, Answer& answer) {
  std::string_view rest = message;
  if (!take_before(rest, "field type conflict: input field \"")) return;
  const auto field = take_before(rest, "\" on measurement \"");
  const auto measurement = take_before(rest, "\" is type ");
  const auto type = take_before(rest, ",");
  if (!field || !measurement || !type) return;

  const std::string key = escape_tag(*field);
  const std::string name = escape_measurement(*measurement);
  const std::string detail(shorten(without_dropped_count(message), 1024));
  Parser parser;
  for (std::size_t index = 0; !lines.empty(); ++index) {
    const std::string_view line = trim(take_line(lines));
    if (line.starts_with(name) && parser.parse(line) == Parser::Result::complete &&
        parser.line().measurement() == name && has_field(parser, key, *type)) {
      answer.named.push_back({index, detail});
    }
  }
  // Types are kept for each stretch of time, so such lines may have been stored in another.
  if (answer.named.size() > answer.dropped) answer.named.clear();
}

// InfluxDB 3 lists every line, or gives the first as one object. Cloud and QuestDB give the first's number.
void name_by_numbers(const ParsedJson& error, std::string_view message, std::string_view lines,
                     Answer& answer) {
  const std::size_t count = split_lines(lines).size();
  std::map<std::size_t, std::string_view> details;
  const auto add = [&](const ParsedJson& entry, const char* key) {
    const auto number = entry.find(key);
    if (number == entry.end() || !number->is_number_unsigned() || *number < 1 || *number > count) {
      return false;
    }
    const std::string_view detail = string_member(entry, "error_message");
    details.emplace(number->get<std::size_t>() - 1, detail.empty() ? message : detail);
    return true;
  };

  const auto data = error.find("data");
  if (data == error.end()) {
    add(error, "line");
  } else if (data->is_array()) {
    answer.all_named = true;
    for (const ParsedJson& entry : *data) answer.all_named = add(entry, "line_number") && answer.all_named;
  } else {
    add(*data, "line_number");
  }
  for (const auto& [index, detail] : details) {
    answer.named.push_back({index, std::string(shorten(detail, 4096))});
  }
}

}  // namespace

void name_refused_lines(const ParsedJson& error, std::string_view message, std::string_view lines,
                        Answer& answer) {
  if (error.contains("data") || error.contains("line")) {
    name_by_numbers(error, message, lines, answer);
  } else if (error.is_object()) {
    name_by_quotes(message, lines, answer);
    if (answer.named.empty() && answer.dropped > 0) name_by_conflict(message, lines, answer);
  }
}

}  // namespace spillway
