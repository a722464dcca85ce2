#include "upstream/dialect.hpp"

#include "base/text.hpp"
#include "protocol/clean_lines.hpp"
#include "protocol/parser.hpp"

namespace spillway {
namespace {

// Returns false if a value is too large to be signed.
bool make_signed(std::span<char> line, Parser& parser) {
  parser.parse({line.data(), line.size() - 1});
  for (const std::string_view value : parser.values()) {
    if (!value.ends_with('u')) continue;
    if (!to_integer<std::int64_t>(value.substr(0, value.size() - 1))) return false;
    line[&value.back() - line.data()] = 'i';
  }
  return true;
}

// VictoriaMetrics ends a line at any newline, and would store the rest of a string as points.
void append_without_inner_newlines(std::string_view line, ByteBuffer& out) {
  while (!line.empty()) {
    out.append(take_until(line, '\n'));
    out.append(line.empty() ? "\n" : "\\n");
  }
}

bool may_hold_unsigned(std::string_view line) {
  return std::ranges::adjacent_find(line, [](char a, char b) { return b == 'u' && is_digit(a); }) !=
         line.end();
}

}  // namespace

Adapted adapt(std::string_view lines, const DatabaseConfig& database, ByteBuffer& scratch) {
  const bool flatten = database.connection.api == Api::victoriametrics && lines.contains('"');
  const bool sign = database.write.unsigned_as_signed;
  if (!flatten && !sign) return {lines};

  Adapted adapted;
  Parser parser;
  scratch.clear();
  for (std::size_t index = 0; !lines.empty(); ++index) {
    const std::string_view line = take_line(lines);
    const std::size_t start = scratch.size();
    if (flatten) {
      append_without_inner_newlines(line, scratch);
    } else {
      scratch.append(line);
    }
    if (sign && may_hold_unsigned(line) &&
        !make_signed({scratch.data() + start, scratch.size() - start}, parser)) {
      adapted.impossible.push_back({index, "an unsigned value is too large to be written as signed"});
    }
  }
  adapted.lines = scratch.view();
  return adapted;
}

}  // namespace spillway
