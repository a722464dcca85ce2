#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "protocol/line.hpp"

namespace spillway {

// Finds a repeated tag key. It runs for every tag of every line, so it first compares only fingerprints.
class TagKeys {
 public:
  // The keys of one line.
  class Check {
   public:
    explicit Check(TagKeys& keys) : keys_(keys), visit_(++keys.visit_) {}

    // The key stands between these two offsets from `base`, and is not empty.
    void add(const char* base, std::uint32_t comma, std::uint32_t equals) {
      // Two bytes at each end, and the length. For a key of one byte, those take in the delimiters.
      const std::uint32_t print =
          two_bytes(base + comma + 1) + 8 * two_bytes(base + equals - 2) + equals - comma;
      std::uint16_t& seen = keys_.seen_[print * 0x9E3779B1U >> (32 - fingerprint_bits)];
      clash_ |= seen == visit_;
      seen = visit_;
    }

    // After all of their keys were added.
    bool repeat_in(Tags tags) const { return clash_ && keys_.repeat_exactly(tags); }

   private:
    TagKeys& keys_;
    std::uint16_t visit_;  // Wrapping around only causes a needless exact comparison.
    bool clash_ = false;
  };

  // `marks` are those of a Tags.
  bool repeat_in(const char* base, std::span<const std::uint32_t> marks);

 private:
  static constexpr unsigned fingerprint_bits = 12;

  static std::uint32_t two_bytes(const char* at) {
    std::uint16_t bytes = 0;
    std::memcpy(&bytes, at, sizeof bytes);
    return bytes;
  }

  bool repeat_exactly(Tags tags);

  std::array<std::uint16_t, 1U << fingerprint_bits> seen_{};
  std::uint16_t visit_ = 0;
  std::vector<std::string_view> sorted_;
};

}  // namespace spillway
