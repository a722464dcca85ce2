#include "protocol/tag_keys.hpp"

#include <algorithm>

namespace spillway {

bool TagKeys::repeat_in(const char* base, std::span<const std::uint32_t> marks) {
  Check check(*this);
  for (std::size_t index = 0; index + 1 < marks.size(); index += 2) {
    check.add(base, marks[index], marks[index + 1]);
  }
  return check.repeat_in({base, marks});
}

bool TagKeys::repeat_exactly(Tags tags) {
  sorted_.clear();
  for (std::size_t index = 0; index < tags.size(); ++index) sorted_.push_back(tags.key(index));
  std::ranges::sort(sorted_);
  return std::ranges::adjacent_find(sorted_) != sorted_.end();
}

}  // namespace spillway
