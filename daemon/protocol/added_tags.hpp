#pragma once

#include <map>
#include <string>
#include <vector>

#include "protocol/line.hpp"

namespace spillway {

// A tag key or value, or a measurement, as it is written in a line.
std::string escape_tag(std::string_view text);
std::string escape_measurement(std::string_view text);
std::string unescape_tag(std::string_view text);
std::string unescape_measurement(std::string_view text);

// Why `text` cannot be a tag key or value; empty if it can.
std::string_view tag_text_fault(std::string_view text);

// Compares like std::string_view, but settles the usual case without a call.
inline int compare_keys(std::string_view left, std::string_view right) {
  const int first = static_cast<unsigned char>(left.front()) - static_cast<unsigned char>(right.front());
  return first != 0 ? first : left.compare(right);
}

// Configured tags, added in sorted position to each line that lacks their key.
class AddedTags {
 public:
  AddedTags() = default;
  explicit AddedTags(const std::map<std::string, std::string>& tags);

  // The most that they add to a line.
  std::size_t bytes() const { return bytes_; }

  // Writes the line's body with the tags to `out`, and returns the end.
  char* write(const Line& line, char* out) const;

 private:
  struct Tag {
    std::string key;
    std::string text;  // ",key=value"
  };

  std::vector<Tag> tags_;  // Sorted by key.
  std::size_t bytes_ = 0;
};

}  // namespace spillway
