#include "protocol/added_tags.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace spillway {
namespace {

constexpr std::string_view tag_delimiters = ", =";
constexpr std::string_view measurement_delimiters = ", ";

std::string escape(std::string_view text, std::string_view delimiters) {
  std::string escaped;
  for (const char c : text) {
    if (delimiters.contains(c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string unescape(std::string_view text, std::string_view delimiters) {
  std::string plain;
  for (const char c : text) {
    if (plain.ends_with('\\') && delimiters.contains(c)) plain.pop_back();
    plain += c;
  }
  return plain;
}

// Before the first tag with a greater key; null if the line has this key. Its tags need not be sorted.
const char* place_for(std::string_view key, const Tags& tags) {
  std::size_t place = tags.size();
  for (std::size_t index = tags.size(); index-- > 0;) {
    const int order = compare_keys(tags.key(index), key);
    if (order == 0) return nullptr;
    if (order > 0) place = index;
  }
  return tags.start(place);
}

}  // namespace

std::string escape_tag(std::string_view text) {
  return escape(text, tag_delimiters);
}
std::string escape_measurement(std::string_view text) {
  return escape(text, measurement_delimiters);
}
std::string unescape_tag(std::string_view text) {
  return unescape(text, tag_delimiters);
}
std::string unescape_measurement(std::string_view text) {
  return unescape(text, measurement_delimiters);
}

std::string_view tag_text_fault(std::string_view text) {
  if (text.empty()) return "cannot be empty";
  if (!is_utf8(text)) return "is not valid UTF-8";
  if (has_control(text)) return "holds a control character";
  if (text.ends_with('\\') || text.contains("\\,") || text.contains("\\ ") || text.contains("\\=")) {
    return "has a backslash at its end or before a comma, a space or '=', which line protocol cannot carry";
  }
  return {};
}

AddedTags::AddedTags(const std::map<std::string, std::string>& tags) {
  for (const auto& [key, value] : tags) {
    tags_.push_back({escape_tag(key), ',' + escape_tag(key) + '=' + escape_tag(value)});
    bytes_ += tags_.back().text.size();
  }
  std::ranges::sort(tags_, {}, &Tag::key);
}

char* AddedTags::write(const Line& line, char* out) const {
  const char* copied = line.body.data();
  for (const Tag& tag : tags_) {
    const char* place = place_for(tag.key, line.tags);
    if (place == nullptr) continue;
    out = std::copy(std::exchange(copied, place), place, out);
    out = put(tag.text, out);
  }
  return std::copy(copied, line.body.end(), out);
}

}  // namespace spillway
