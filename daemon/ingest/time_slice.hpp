#pragma once

#include "base/time.hpp"
#include "base/units.hpp"

namespace spillway {

// One sender's turn on the loop. The sender checks it after each piece of input.
class TimeSlice {
 public:
  // A piece of nothing but bad lines takes about 5 ms.
  static constexpr std::size_t piece_bytes = 32_KiB;

  bool is_over() const { return Clock::now() >= end_; }

 private:
  Instant end_ = Clock::now() + 2ms;
};

}  // namespace spillway
