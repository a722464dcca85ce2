#include "protocol/point.hpp"

#include <xxhash.h>

#include "base/text.hpp"
#include "protocol/fields.hpp"

namespace spillway {
namespace {

std::string_view series_of(std::string_view line) {
  return take_name(line, ' ');
}

std::string_view fields_of(std::string_view line) {
  take_name(line, ' ');
  return trim(line.substr(0, line.rfind(' ')));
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
    if (const Field field = take_field(fields); field.key == key) return type_of_value(field.value);
  }
  return tag(key) ? std::optional(ColumnType::tag) : std::nullopt;
}

bool Point::has_unsigned_field() const {
  for (std::string_view fields = fields_of(line_); !fields.empty();) {
    if (type_of_value(take_field(fields).value) == ColumnType::unsigned_integer) return true;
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
