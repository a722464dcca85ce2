#pragma once

#include <string_view>

#include "base/text.hpp"

// Takes apart text that is known to be valid. Names and values keep their escapes.
namespace spillway {

// What a name holds in a line. Servers that keep a schema give each name one of these.
enum class ColumnType { tag, floating, integer, unsigned_integer, string, boolean };

struct Field {
  std::string_view key;
  std::string_view value;
};

// Removes and returns what stands before the first unescaped delimiter, which goes too.
// No name in a valid line ends in a backslash, so one before a delimiter always escapes it.
inline std::string_view take_name(std::string_view& text, char delimiter) {
  std::size_t end = text.find(delimiter);
  while (end != std::string_view::npos && end > 0 && text[end - 1] == '\\') {
    end = text.find(delimiter, end + 1);
  }
  const std::string_view name = text.substr(0, end);
  text.remove_prefix(std::min(name.size() + 1, text.size()));
  return name;
}

// Up to its closing quote. 0 if the text does not start with a string.
inline std::size_t string_length(std::string_view text) {
  if (!text.starts_with('"')) return 0;
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return end;
}

inline Field take_field(std::string_view& fields) {
  // The first comma mostly ends the field. Looking for it first lets the processor overlap the two searches.
  const char* const comma = fields.data() + std::min(fields.find(','), fields.size());
  const std::string_view key = take_name(fields, '=');
  std::string_view value{fields.data(), std::max(comma, fields.data())};
  if (value.empty() || fields.starts_with('"')) [[unlikely]] {
    value = fields.substr(0, fields.find(',', string_length(fields)));
  }
  fields.remove_prefix(std::min(value.size() + 1, fields.size()));
  return {key, value};
}

inline ColumnType type_of_value(std::string_view value) {
  if (value.starts_with('"')) return ColumnType::string;
  if (value.empty() || (!is_digit(value.front()) && value.front() != '-')) return ColumnType::boolean;
  if (value.ends_with('i')) return ColumnType::integer;
  return value.ends_with('u') ? ColumnType::unsigned_integer : ColumnType::floating;
}

}  // namespace spillway
