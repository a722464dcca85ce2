#pragma once

#include <map>
#include <string>
#include <vector>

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

// Picks lines by their measurement and tags.
class LineFilter {
 public:
  // A line that lacks a tag is judged by `added_tags`, since it is going to get them.
  LineFilter(std::string_view measurement, const std::map<std::string, std::string>& tags,
             const std::map<std::string, std::string>& added_tags);

  bool matches(const Line& line) const;

 private:
  struct TagTest {
    std::string key;
    Pattern value;
    bool passes_if_absent = false;

    bool passes(const Tags& tags) const;
  };

  Pattern measurement_;
  std::vector<TagTest> tags_;
};

}  // namespace spillway
