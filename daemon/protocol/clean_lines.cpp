#include "protocol/clean_lines.hpp"

#include <algorithm>

namespace spillway {
namespace {

// In a clean line, a string is a quote right after an unescaped `=` among the fields.
std::size_t length_with_strings(std::string_view lines) {
  bool in_fields = false;
  bool in_string = false;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const char c = lines[at];
    if (c == '\\') {
      ++at;
    } else if (in_string) {
      in_string = c != '"';
    } else if (c == '\n') {
      return at + 1;
    } else if (c == ' ') {
      in_fields = true;
    } else if (in_fields && lines.substr(at).starts_with("=\"")) {
      in_string = true;
      ++at;
    }
  }
  return lines.size();
}

}  // namespace

std::string_view take_line(std::string_view& lines) {
  std::string_view line = lines.substr(0, std::min(lines.find('\n'), lines.size() - 1) + 1);
  if (line.contains('"')) line = lines.substr(0, length_with_strings(lines));
  lines.remove_prefix(line.size());
  return line;
}

std::vector<std::string_view> split_lines(std::string_view lines) {
  std::vector<std::string_view> result;
  while (!lines.empty()) result.push_back(take_line(lines));
  return result;
}

}  // namespace spillway
