#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spillway {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr std::string_view trim(std::string_view text) {
  constexpr auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Also without byte order marks, which editors put at the start of a file and cat puts anywhere.
constexpr std::string_view without_margins(std::string_view text) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  text = trim(text);
  while (text.starts_with(bom)) text = trim(text.substr(bom.size()));
  return text;
}

constexpr bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' '; });
}

// Removes and returns what stands before the first separator, which goes too.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

constexpr bool skip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Returns the end of the copy.
inline char* put(std::string_view text, char* out) {
  return std::copy_n(text.data(), text.size(), out);
}

// Nothing unless the whole text is a number that fits.
template <class Integer>
std::optional<Integer> to_integer(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

bool is_utf8(std::string_view text);

// At most `limit` bytes, not cut inside a character.
constexpr std::string_view shorten(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  for (int step = 0; step < 3 && limit > 0 && (text[limit] & 0xC0) == 0x80; ++step) --limit;
  return text.substr(0, limit);
}

// "1 line", "2 lines".
std::string counted(std::uint64_t count, std::string_view noun);

// Escapes what could forge a log line or steer a terminal.
std::string printable(std::string_view text);

// Leaves only the characters that mean nothing in a URL or a path.
std::string percent_encode(std::string_view text);

std::string base64(std::string_view bytes);
// Empty if the text is not base64.
std::string from_base64(std::string_view text);

// Takes as long for a near miss as for a wild guess.
bool same_secret(std::string_view left, std::string_view right);

}  // namespace spillway
