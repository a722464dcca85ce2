#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "protocol/edit_rule.hpp"
#include "protocol/line.hpp"

namespace spillway {

// A name in which `*` stands for any run of characters.
class Pattern {
 public:
  explicit Pattern(std::string_view text);
  // It runs for every tag and field of a line, and most names differ from it at a glance.
  bool matches(std::string_view text) const {
    const std::string& head = pieces_.front();
    if (pieces_.size() == 1 ? text.size() != head.size() : text.size() < head.size()) return false;
    return (head.empty() || text[head.size() - 1] == head.back()) && matches_in_full(text);
  }

 private:
  bool matches_in_full(std::string_view text) const;

  std::vector<std::string> pieces_;  // What stands around the stars.
};

// Matches a name, as it is written in a line, if any of its patterns does.
class Patterns {
 public:
  // With no pattern, it matches every measurement.
  static Patterns for_measurements(const std::vector<std::string>& texts);
  // Tag keys, tag values and field keys.
  static Patterns for_names(const std::vector<std::string>& texts);

  bool empty() const { return patterns_.empty(); }
  bool matches(std::string_view text) const {
    return std::ranges::any_of(patterns_, [&](const Pattern& pattern) { return pattern.matches(text); });
  }

 private:
  std::vector<Pattern> patterns_;
};

// Picks lines by their measurement and tags.
class LineFilter {
 public:
  // A line that lacks a tag is judged by `added_tags`, since it is going to get them.
  explicit LineFilter(const LineMatch& match, const std::map<std::string, std::string>& added_tags = {});

  bool matches(const Line& line) const;

 private:
  struct TagTest {
    std::string key;
    Patterns value;
    bool passes_if_absent = false;

    bool passes(const Tags& tags) const;
  };

  Patterns measurement_;
  std::vector<TagTest> tags_;
};

}  // namespace spillway
