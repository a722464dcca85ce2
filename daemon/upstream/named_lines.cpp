#include <map>

#include "base/text.hpp"
#include "protocol/clean_lines.hpp"
#include "upstream/complaint.hpp"

namespace spillway {
namespace {

constexpr std::size_t detail_bytes = 1024;

// InfluxDB 1 and 2: "unable to parse '<line>': <why>" for each, in order and joined by newlines.
std::vector<NamedLine> name_by_quotes(std::string_view message, std::string_view lines) {
  constexpr std::string_view opening = "unable to parse '";
  std::vector<NamedLine> named;
  const std::size_t first = message.find(opening);
  if (first == std::string_view::npos || message.substr(0, first).contains('"')) return named;
  message.remove_prefix(first);
  for (std::size_t index = 0; !lines.empty() && !message.empty(); ++index) {
    const std::string_view line = take_line(lines);
    std::string_view rest = message;
    if (!skip_prefix(rest, opening) || !skip_prefix(rest, line.substr(0, line.size() - 1)) ||
        !skip_prefix(rest, "': ")) {
      continue;
    }
    const std::string_view why = take_until(rest, '\n');
    named.push_back({index, "unable to parse: " + std::string(why.substr(0, why.rfind(" dropped=")))});
    message = rest;
  }
  return named;
}

// What the server says about each line, by its number from 1.
using Details = std::map<std::uint64_t, std::string_view>;

// Cloud and QuestDB: "errors encountered on line(s): line 2: <why> line 7: <why>".
void add_listed_lines(std::string_view message, Details& details) {
  constexpr std::string_view heading = "errors encountered on line(s):";
  if (!message.contains(heading)) return;
  const std::string_view list = message.substr(message.find(heading) + heading.size());
  bool in_quotes = false;  // A quoted string may speak of a line too.
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (list[at] == '"' && (at == 0 || list[at - 1] != '\\')) in_quotes = !in_quotes;
    std::string_view entry = list.substr(at);
    if (in_quotes || !skip_prefix(entry, "line ")) continue;
    const std::string_view digits = entry.substr(0, entry.find_first_not_of("0123456789"));
    entry.remove_prefix(digits.size());
    skip_prefix(entry, " (1-based)");
    const auto number = to_integer<std::uint64_t>(digits);
    if (!number || !skip_prefix(entry, ":") || (!details.empty() && *number <= details.rbegin()->first)) {
      continue;
    }
    entry = shorten(entry, detail_bytes);
    details[*number] = trim(take_until(entry, '\n'));
  }
}

void add_numbered_line(const ParsedJson& entry, const char* key, std::string_view message, Details& details) {
  const auto number = entry.find(key);
  if (number == entry.end() || !number->is_number_unsigned()) return;
  const std::string_view detail = string_member(entry, "error_message");
  details.emplace(number->get<std::uint64_t>(), detail.empty() ? message : detail);
}

// InfluxDB 3 lists lines in `data`, or gives the first there. Cloud and QuestDB give the first in `line`.
std::vector<NamedLine> name_by_numbers(const ParsedJson& body, std::string_view message,
                                       std::string_view lines) {
  Details details;
  add_listed_lines(message, details);
  add_numbered_line(body, "line", message, details);
  if (const auto data = body.find("data"); data != body.end() && data->is_array()) {
    for (const ParsedJson& entry : *data) add_numbered_line(entry, "line_number", message, details);
  } else if (data != body.end()) {
    add_numbered_line(*data, "line_number", message, details);
  }

  std::vector<NamedLine> named;
  // Where the lines are no longer at hand, it still matters that some were named.
  const std::size_t sent = details.empty() || lines.empty() ? SIZE_MAX : split_lines(lines).size();
  for (const auto& [number, detail] : details) {
    if (number >= 1 && number <= sent) {
      named.push_back({number - 1, std::string(shorten(detail, detail_bytes))});
    }
  }
  return named;
}

}  // namespace

std::vector<NamedLine> name_lines(const ParsedJson& body, std::string_view message, std::string_view lines) {
  std::vector<NamedLine> named = name_by_numbers(body, message, lines);
  return named.empty() ? name_by_quotes(message, lines) : named;
}

}  // namespace spillway
