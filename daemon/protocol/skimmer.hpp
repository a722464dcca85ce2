#pragma once

#include <array>

#include "base/text.hpp"
#include "protocol/line.hpp"
#include "protocol/mark_lines.hpp"
#include "protocol/tag_keys.hpp"

namespace spillway {

struct Skimmed {
  std::size_t bytes = 0;
  std::size_t lines = 0;
};

// The fast path: vouches for regular lines, many at a time. It accepts nothing that the Parser would refuse
// or change, and explains nothing.
class Skimmer {
 public:
  // Must be called when the memory behind the text has changed.
  void forget() { next_line_ = nullptr; }

  // Offers the regular lines at the start of `text` to `bool take(Line)`, until it declines one.
  template <class Take>
  Skimmed read(std::string_view text, Take take);

 private:
  bool has_marks_for(std::string_view text);

  std::array<std::uint32_t, 2048> marks_{};
  MarkedLines marked_;
  std::size_t next_ = 0;
  const char* base_ = nullptr;       // The marks count from here.
  const char* next_line_ = nullptr;  // The line that marks_[next_] belongs to.
  bool all_utf8_ = true;
  TagKeys tag_keys_;
};

// It runs for every line, and works on copies of the members, which any store of a char could have changed.
template <class Take>
[[gnu::always_inline]] inline Skimmed Skimmer::read(std::string_view text, Take take) {
  const char* start = text.data();
  std::size_t lines = 0;
  while (has_marks_for({start, text.end()})) {
    const char* const base = base_;
    const std::uint32_t* const end = marks_.data() + marked_.marks;
    for (const std::uint32_t* mark = marks_.data() + next_; mark != end; ++lines) {
      const std::uint32_t* const first = mark;
      TagKeys::Check keys(tag_keys_);
      for (; base[*mark] == ','; mark += 2) keys.add(base, mark[0], mark[1]);
      const Tags tags(base, {first, ++mark});

      const char* const fields_end = base + *mark++;
      const bool has_time = *fields_end == ' ';
      const char* const newline = has_time ? base + *mark++ : fields_end;
      const Line line{{start, fields_end}, {has_time ? fields_end + 1 : newline, newline}, tags};

      const bool is_good = !keys.repeat_in(tags) && (all_utf8_ || is_utf8(line.body));
      if (!is_good || !take(line)) [[unlikely]] {
        next_ = mark - marks_.data();
        next_line_ = newline + 1;
        return {static_cast<std::size_t>(start - text.data()), lines};
      }
      start = newline + 1;
    }
    next_ = marked_.marks;
    next_line_ = start;
  }
  return {static_cast<std::size_t>(start - text.data()), lines};
}

}  // namespace spillway
