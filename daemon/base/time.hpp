#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace spillway {

using namespace std::chrono_literals;

// Timers run on Clock. WallClock is only for what people read and what outlives the process.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using WallClock = std::chrono::system_clock;
using WallTime = WallClock::time_point;
using Millis = std::chrono::milliseconds;

// For code whose tests move the time themselves.
struct Clocks {
  std::function<Instant()> steady = Clock::now;
  std::function<WallTime()> wall = WallClock::now;
};

template <class Duration>
std::int64_t in_ms(Duration duration) {
  return std::chrono::duration_cast<Millis>(duration).count();
}

inline std::int64_t unix_ns(WallTime time) {
  return std::chrono::nanoseconds(time.time_since_epoch()).count();
}

std::string iso8601(WallTime time);
// Reads what iso8601() writes.
std::optional<WallTime> from_iso8601(const std::string& text);

}  // namespace spillway
