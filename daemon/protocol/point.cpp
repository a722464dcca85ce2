#include "protocol/point.hpp"

#include <xxhash.h>

#include "base/text.hpp"

namespace spillway {
namespace {

// No name in a clean line ends in a backslash, so one before a delimiter always escapes it.
std::string_view take_name(std::string_view& text, char delimiter) {
  std::size_t end = text.find(delimiter);
  while (end != std::string_view::npos && end > 0 && text[end - 1] == '\\') {
    end = text.find(delimiter, end + 1);
  }
  const std::string_view name = text.substr(0, end);
  text.remove_prefix(std::min(name.size() + 1, text.size()));
  return name;
}

std::string_view take_value(std::string_view& fields) {
  std::size_t end = 0;
  if (fields.starts_with('"')) {
    for (end = 1; end < fields.size() && fields[end] != '"'; ++end) end += fields[end] == '\\' ? 1 : 0;
  }
  const std::string_view value = fields.substr(0, fields.find(',', end));
  fields.remove_prefix(std::min(value.size() + 1, fields.size()));
  return value;
}

std::string_view series_of(std::string_view line) {
  return take_name(line, ' ');
}

std::string_view fields_of(std::string_view line) {
  take_name(line, ' ');
  return trim(line.substr(0, line.rfind(' ')));
}

ColumnType type_of_value(std::string_view value) {
  if (value.starts_with('"')) return ColumnType::string;
  if (value.empty() || (!is_digit(value.front()) && value.front() != '-')) return ColumnType::boolean;
  if (value.ends_with('i')) return ColumnType::integer;
  return value.ends_with('u') ? ColumnType::unsigned_integer : ColumnType::floating;
}

}  // namespace

std::string_view Point::measurement() const {
  std::string_view series = series_of(line_);
  return take_name(series, ',');
}

std::optional<std::string_view> Point::tag(std::string_view key) const {
  std::string_view tags = series_of(line_);
  for (take_name(tags, ','); !tags.empty();) {
    std::string_view pair = take_name(tags, ',');
    if (take_name(pair, '=') == key) return pair;
  }
  return std::nullopt;
}

std::optional<ColumnType> Point::type_of(std::string_view key) const {
  for (std::string_view fields = fields_of(line_); !fields.empty();) {
    const bool is_it = take_name(fields, '=') == key;
    const std::string_view value = take_value(fields);
    if (is_it) return type_of_value(value);
  }
  return tag(key) ? std::optional(ColumnType::tag) : std::nullopt;
}

bool Point::has_unsigned_field() const {
  for (std::string_view fields = fields_of(line_); !fields.empty();) {
    take_name(fields, '=');
    if (type_of_value(take_value(fields)) == ColumnType::unsigned_integer) return true;
  }
  return false;
}

// The time of a clean line is known to fit, and from_chars spends most of its work on checking that.
std::int64_t Point::time() const {
  std::uint64_t value = 0;
  std::size_t at = line_.size();
  for (std::uint64_t unit = 1; at > 0 && is_digit(line_[at - 1]); unit *= 10) {
    value += (line_[--at] - '0') * unit;
  }
  return static_cast<std::int64_t>(at > 0 && line_[at - 1] == '-' ? -value : value);
}

std::uint64_t Point::series_hash() const {
  std::string_view series = series_of(line_);
  std::uint64_t sum = 0;  // A sum does not depend on the order of its terms.
  while (!series.empty()) {
    const std::string_view part = take_name(series, ',');
    sum += XXH3_64bits(part.data(), part.size());
  }
  return sum;
}

std::uint64_t Point::hash() const {
  const std::int64_t when = time();
  return XXH3_64bits_withSeed(&when, sizeof when, series_hash());
}

}  // namespace spillway
