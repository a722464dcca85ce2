#include "protocol/skimmer.hpp"

namespace spillway {

void Skimmer::mark(std::string_view text) {
  base_ = next_line_ = text.data();
  next_ = 0;
  marked_ = mark_lines(text, marks_);
  all_utf8_ = marked_.marks == 0 || is_utf8(text.substr(0, marks_[marked_.marks - 1]));
}

}  // namespace spillway
