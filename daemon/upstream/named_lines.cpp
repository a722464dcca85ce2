#include "upstream/named_lines.hpp"

#include <map>

#include "base/text.hpp"
#include "protocol/clean_lines.hpp"

namespace spillway {
namespace {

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
    answer.named.push_back({index, "unable to parse: " + std::string(why.substr(0, why.rfind(" dropped=")))});
    message = rest;
  }
  answer.all_named = message.empty();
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
  }
}

}  // namespace spillway
