#include "protocol/skimmer.hpp"

namespace spillway {

bool Skimmer::has_marks_for(std::string_view text) {
  if (text.empty()) return false;
  if (text.data() != next_line_ || (next_ == marked_.marks && !marked_.next_is_irregular)) {
    base_ = next_line_ = text.data();
    next_ = 0;
    marked_ = mark_lines(text, marks_);
    all_utf8_ = marked_.is_ascii || marked_.marks == 0 || is_utf8(text.substr(0, marks_[marked_.marks - 1]));
  }
  return next_ < marked_.marks;
}

}  // namespace spillway
