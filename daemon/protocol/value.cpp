#include "protocol/value.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>

#include "base/text.hpp"

namespace spillway {
namespace {

constexpr std::string_view not_a_value = "field value is not a number, a boolean or a quoted string";

bool is_boolean(std::string_view value) {
  using namespace std::string_view_literals;
  constexpr std::array spellings{"true"sv, "false"sv, "t"sv,     "f"sv,    "T"sv,
                                 "F"sv,    "True"sv,  "False"sv, "TRUE"sv, "FALSE"sv};
  return std::ranges::contains(spellings, value);
}

std::size_t skip_digits(std::string_view& text) {
  const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  text.remove_prefix(count);
  return count;
}

bool skip_one_of(std::string_view& text, char one, char other) {
  if (!text.starts_with(one) && !text.starts_with(other)) return false;
  text.remove_prefix(1);
  return true;
}

bool overflows(std::string_view number) {
  double value = 0;
  if (std::from_chars(number.begin(), number.end(), value).ec == std::errc()) return false;
  // from_chars reports underflow the same way, and servers read that as zero.
  return std::isinf(std::strtod(std::string(number).c_str(), nullptr));
}

template <class Integer>
ValueCheck check_integer(std::string_view digits, std::string_view fault) {
  return {.fault = to_integer<Integer>(digits) ? "" : fault};
}

ValueCheck check_float(std::string_view value) {
  std::string_view rest = value.substr(value.starts_with('-') ? 1 : 0);
  const std::size_t whole = skip_digits(rest);
  const std::size_t point = value.size() - rest.size();
  const bool has_point = skip_one_of(rest, '.', '.');
  const std::size_t fraction = skip_digits(rest);
  const bool has_exponent = skip_one_of(rest, 'e', 'E');
  if (has_exponent) skip_one_of(rest, '+', '-');
  const std::size_t exponent = skip_digits(rest);
  if (!rest.empty() || whole + fraction == 0 || (has_exponent && exponent == 0)) {
    return {.fault = not_a_value};
  }

  const bool surely_in_range = whole < 200 && exponent < 3;
  if (!surely_in_range && overflows(value)) return {.fault = "float is out of range"};
  if (whole == 0) return {.missing_zero = point};
  if (has_point && fraction == 0) return {.missing_zero = point + 1};
  return {};
}

}  // namespace

ValueCheck check_value(std::string_view value) {
  if (value.empty()) return {.fault = "field value is missing"};
  if (!is_digit(value.front()) && value.front() != '-' && value.front() != '.') {
    return {.fault = is_boolean(value) ? "" : not_a_value};
  }
  const std::string_view digits = value.substr(0, value.size() - 1);
  switch (value.back()) {
    case 'i':
      return check_integer<std::int64_t>(digits, "integer is malformed or out of range");
    case 'u':
      return check_integer<std::uint64_t>(digits, "unsigned integer is malformed or out of range");
    default:
      return check_float(value);
  }
}

bool is_not_finite(std::string_view value) {
  skip_one_of(value, '+', '-');
  // .NET prints the symbol, and older Windows libraries print `1.#INF`, `1.#IND` or `1.#QNAN`.
  if (value == "∞" || value.starts_with("1.#IN") || value.starts_with("1.#QNAN")) return true;
  double number = 0;
  return std::from_chars(value.begin(), value.end(), number).ptr == value.end() && !std::isfinite(number);
}

bool ends_in_tidy_value(std::string_view fields) {
  const std::size_t equals = fields.rfind('=');
  const ValueCheck check = check_value(fields.substr(equals + 1));
  return check.fault.empty() && !check.missing_zero && !fields.substr(0, equals).ends_with('\\');
}

}  // namespace spillway
