#include "protocol/line_filter.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "protocol/added_tags.hpp"

namespace spillway {

Pattern::Pattern(std::string_view text) {
  for (auto stars = std::ranges::count(text, '*'); stars > 0; --stars) {
    pieces_.emplace_back(take_until(text, '*'));
  }
  pieces_.emplace_back(text);
}

bool Pattern::matches(std::string_view text) const {
  const std::string& head = pieces_.front();
  if (text.size() < head.size()) return false;
  // Names often share their start, so the last byte of the head is the likeliest to differ.
  if (!head.empty() && (text[head.size() - 1] != head.back() || !skip_prefix(text, head))) return false;
  if (pieces_.size() == 1) return text.empty();
  for (const std::string& piece : std::span(pieces_).subspan(1, pieces_.size() - 2)) {
    const std::size_t at = text.find(piece);
    if (at == std::string_view::npos) return false;
    text.remove_prefix(at + piece.size());
  }
  return text.ends_with(pieces_.back());
}

Patterns Patterns::for_measurements(const std::vector<std::string>& texts) {
  Patterns all;
  for (const std::string& text : texts) all.add(escape_measurement(text));
  if (all.empty()) all.add("*");
  return all;
}

Patterns Patterns::for_names(const std::vector<std::string>& texts) {
  Patterns all;
  for (const std::string& text : texts) all.add(escape_tag(text));
  return all;
}

void Patterns::add(std::string_view text) {
  patterns_.emplace_back(text);
  const std::size_t stars = std::ranges::count(text, '*');
  const std::uint64_t shortest = bit_for(text.size() - stars);
  lengths_ |= stars == 0 ? shortest : ~(shortest - 1);
}

bool Patterns::any_matches(std::string_view text) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) { return pattern.matches(text); });
}

LineFilter::LineFilter(const LineMatch& match, const std::map<std::string, std::string>& added_tags)
    : measurement_(Patterns::for_measurements(match.measurements)) {
  for (const auto& [key, values] : match.tags) {
    const Patterns pattern = Patterns::for_names(values);
    const auto added = added_tags.find(key);
    tags_.push_back(
        {escape_tag(key), pattern, added != added_tags.end() && pattern.matches(escape_tag(added->second))});
  }
}

bool LineFilter::matches(const Line& line) const {
  return measurement_.matches(line.measurement()) &&
         std::ranges::all_of(tags_, [&](const TagTest& test) { return test.passes(line.tags); });
}

bool LineFilter::TagTest::passes(const Tags& tags) const {
  for (std::size_t index = 0; index < tags.size(); ++index) {
    if (compare_keys(tags.key(index), key) == 0) return value.matches(tags.value(index));
  }
  return passes_if_absent;
}

}  // namespace spillway
