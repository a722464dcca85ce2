#include "protocol/skimmer.hpp"

#include "base/text.hpp"
#include "protocol/mark_lines.hpp"

namespace spillway {

void Skimmer::mark(std::string_view text) {
  base_ = text.data();
  next_ = 0;
  count_ = mark_lines(text, marks_);
  all_utf8_ = count_ == 0 || is_utf8(text.substr(0, marks_[count_ - 1]));
}

}  // namespace spillway
