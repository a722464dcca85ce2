#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "base/time.hpp"
#include "base/units.hpp"

namespace spillway {

// Shares out a connection's max_bytes_per_second among its sockets. It has no clock, lock or I/O.
class RateLimit {
 public:
  explicit RateLimit(std::optional<std::uint64_t> bytes_per_second) : rate_(bytes_per_second) {}

  struct Turn {
    std::size_t bytes = 0;
    Instant time;
  };

  // When some of `wanted` bytes may go. Turns are short, so that a small request need not wait for a large
  // one.
  Turn next_turn(std::size_t wanted, Instant now) {
    if (!rate_) return {wanted, now};
    const std::size_t bytes =
        std::min<std::uint64_t>(wanted, std::clamp<std::uint64_t>(*rate_ / 20, 64, 1_MiB));
    const Instant time = std::max(free_at_, now - timer_slack);
    free_at_ = time + std::chrono::nanoseconds(bytes * 1'000'000'000 / *rate_);
    return {bytes, time};
  }

 private:
  // Timers ring a little late, and without this the rate would always fall short.
  static constexpr Millis timer_slack = 10ms;

  std::optional<std::uint64_t> rate_;
  Instant free_at_;
};

}  // namespace spillway
