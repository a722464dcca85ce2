#include "protocol/tag_keys.hpp"

#include <bit>

namespace spillway {

static_assert(std::endian::native == std::endian::little, "both ways to a fingerprint must agree");

bool TagKeys::repeat_exactly(const Tags& tags) {
  sorted_.clear();
  for (std::size_t index = 0; index < tags.size(); ++index) sorted_.push_back(tags.key(index));
  std::ranges::sort(sorted_);
  return std::ranges::adjacent_find(sorted_) != sorted_.end();
}

}  // namespace spillway
