#include "protocol/cast.hpp"

#include <array>
#include <cmath>

namespace spillway {
namespace {

// The value without what marks its type.
std::string_view bare_value(std::string_view value, ColumnType type) {
  switch (type) {
    case ColumnType::string:
      return value.substr(1, value.size() - 2);
    case ColumnType::integer:
    case ColumnType::unsigned_integer:
      return value.substr(0, value.size() - 1);
    case ColumnType::boolean:
      return value.front() == 't' || value.front() == 'T' ? "true" : "false";
    default:
      return value;
  }
}

std::string_view as_number(std::string_view bare, ColumnType type) {
  if (type == ColumnType::boolean) return bare == "true" ? "1" : "0";
  bare = trim(bare);
  if (!bare.starts_with("+-")) skip_prefix(bare, "+");
  return bare;
}

std::optional<double> to_finite_float(std::string_view number) {
  double value = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), value);
  if (error != std::errc() || end != number.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<std::int64_t> to_whole_number(std::string_view number) {
  // A double is exact only up to 2^53, so only a number with an exponent passes through one.
  if (number.find_first_of("eE") == std::string_view::npos) {
    const std::string_view whole = take_until(number, '.');
    const bool has_fraction = number.find_first_not_of('0') != std::string_view::npos;
    return has_fraction ? std::nullopt : to_integer<std::int64_t>(whole);
  }
  const std::optional<double> value = to_finite_float(number);
  if (!value || std::trunc(*value) != *value || std::abs(*value) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

template <class Number>
bool append_number(std::optional<Number> number, std::string_view suffix, ByteBuffer& out) {
  if (!number) return false;
  std::array<char, 32> text{};
  out.append({text.data(), std::to_chars(text.data(), text.data() + text.size(), *number).ptr});
  out.append(suffix);
  return true;
}

}  // namespace

bool cast_value(std::string_view value, ColumnType to, ByteBuffer& out) {
  const ColumnType from = type_of_value(value);
  const std::string_view bare = bare_value(value, from);
  if (from == to) {
    out.append(value);
  } else if (to == ColumnType::string) {
    for (const std::string_view piece : {std::string_view("\""), bare, std::string_view("\"")}) {
      out.append(piece);
    }
  } else if (to == ColumnType::integer) {
    return append_number(to_whole_number(as_number(bare, from)), "i", out);
  } else if (from == ColumnType::string) {
    return append_number(to_finite_float(as_number(bare, from)), "", out);
  } else {
    out.append(as_number(bare, from));
  }
  return true;
}

}  // namespace spillway
