#pragma once

#include <array>

#include "protocol/line.hpp"
#include "protocol/tag_keys.hpp"

namespace spillway {

// The fast path: vouches for regular lines, many at a time. It accepts nothing that the Parser would refuse
// or change, and explains nothing.
class Skimmer {
 public:
  // Must be called when the memory behind the text has changed.
  void forget() { next_ = count_ = 0; }

  // If `text` starts with a regular line, fills `line` and returns its length with the newline; else 0.
  std::size_t read(std::string_view text, Line& line);

 private:
  void mark(std::string_view text);

  std::array<std::uint32_t, 2048> marks_{};
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  const char* base_ = nullptr;       // The marks count from here.
  const char* next_line_ = nullptr;  // The line that marks_[next_] belongs to.
  bool all_utf8_ = true;
  TagKeys tag_keys_;
};

}  // namespace spillway
