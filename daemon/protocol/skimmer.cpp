#include "protocol/skimmer.hpp"

#include "base/text.hpp"
#include "protocol/mark_lines.hpp"

namespace spillway {

std::size_t Skimmer::read(std::string_view text, Line& line) {
  if (next_ == count_ || text.data() != next_line_) mark(text);
  if (count_ == 0) return 0;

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

void Skimmer::mark(std::string_view text) {
  base_ = text.data();
  next_ = 0;
  count_ = mark_lines(text, marks_);
  all_utf8_ = count_ == 0 || is_utf8(text.substr(0, marks_[count_ - 1]));
}

}  // namespace spillway
