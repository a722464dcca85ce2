#pragma once

#include <array>

#include "base/text.hpp"
#include "protocol/line.hpp"
#include "protocol/mark_lines.hpp"
#include "protocol/tag_keys.hpp"

namespace spillway {

// The fast path: vouches for regular lines, many at a time. It accepts nothing that the Parser would refuse
// or change, and explains nothing.
class Skimmer {
 public:
  // Must be called when the memory behind the text has changed.
  void forget() { next_line_ = nullptr; }

  // If `text` starts with a regular line, fills `line` and returns its length with the newline; else 0.
  std::size_t read(std::string_view text, Line& line);

 private:
  void mark(std::string_view text);

  std::array<std::uint32_t, 2048> marks_{};
  MarkedLines marked_;
  std::size_t next_ = 0;
  const char* base_ = nullptr;       // The marks count from here.
  const char* next_line_ = nullptr;  // The line that marks_[next_] belongs to.
  bool all_utf8_ = true;
  TagKeys tag_keys_;
};

[[gnu::always_inline]] inline std::size_t Skimmer::read(std::string_view text, Line& line) {
  if (text.data() != next_line_ || (next_ == marked_.marks && !marked_.next_is_irregular)) mark(text);
  if (next_ == marked_.marks) return 0;

  const std::uint32_t* const first = &marks_[next_];
  const std::uint32_t* mark = first;
  while (base_[*mark] == ',') mark += 2;
  line.tags = Tags(base_, {first, ++mark});

  const char* const fields_end = base_ + *mark;
  if (*fields_end == ' ') ++mark;
  const char* const newline = base_ + *mark;
  line.body = {text.data(), fields_end};
  line.time = {std::min(fields_end + 1, newline), newline};

  next_ = mark + 1 - marks_.data();
  next_line_ = newline + 1;
  const bool may_be_comment_or_bom = text.front() == '#' || text.front() == '\xEF';
  const bool good = !may_be_comment_or_bom && !tag_keys_.repeat_in(line) && (all_utf8_ || is_utf8(line.body));
  return good ? next_line_ - text.data() : 0;
}

}  // namespace spillway
