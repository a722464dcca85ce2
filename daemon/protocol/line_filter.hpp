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
  bool matches(std::string_view text) const;

 private:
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
  // It runs for every tag and field of a line, and their lengths rule out most of them.
  bool matches(std::string_view text) const {
    return (lengths_ & bit_for(text.size())) != 0 && any_matches(text);
  }

 private:
  static std::uint64_t bit_for(std::size_t length) {
    return std::uint64_t{1} << std::min<std::size_t>(length, 63);
  }
  void add(std::string_view text);
  bool any_matches(std::string_view text) const;

  std::vector<Pattern> patterns_;
  std::uint64_t lengths_ = 0;  // Those that a match can have.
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
