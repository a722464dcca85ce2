#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "protocol/line.hpp"

namespace spillway {

// Finds a repeated tag key. It runs for every tag of every line, so it first compares only fingerprints.
class TagKeys {
 public:
  bool repeat_in(const Line& line) {
    if (line.tags.size() < 2) return false;
    const std::uint16_t visit = ++visit_;  // Wrapping around only causes a needless exact comparison.
    bool clash = false;
    for (std::size_t index = 0; index < line.tags.size(); ++index) {
      std::uint16_t& seen = seen_[fingerprint(line.tags.key(index), line.body)];
      clash |= seen == visit;
      seen = visit;
    }
    return clash && repeat_exactly(line.tags);
  }

 private:
  static constexpr unsigned fingerprint_bits = 12;

  // Of the length and the last eight bytes: keys that are alike tend to share their start.
  static std::size_t fingerprint(std::string_view key, std::string_view body) {
    std::uint64_t tail = 0;
    if (key.end() - body.begin() >= 8) [[likely]] {
      std::memcpy(&tail, key.end() - 8, 8);
      tail >>= 8 * (8 - std::min<std::size_t>(key.size(), 8));
    } else {
      std::memcpy(&tail, key.data(), key.size());
    }
    return (tail + key.size()) * 0x9E3779B97F4A7C15U >> (64 - fingerprint_bits);
  }

  bool repeat_exactly(const Tags& tags);

  std::array<std::uint16_t, 1U << fingerprint_bits> seen_{};
  std::uint16_t visit_ = 0;
  std::vector<std::string_view> sorted_;
};

}  // namespace spillway
