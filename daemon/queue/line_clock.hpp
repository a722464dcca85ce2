#pragma once

#include <algorithm>
#include <vector>

#include "spool/format.hpp"

namespace spillway {

// Tells the age of lines. The spool records their arrival by the wall clock, which may be stepped afterwards,
// so this remembers how that clock stood to the steady one when each line came. It has no clock of its own.
class LineClock {
 public:
  LineClock(WallTime wall, Instant now) : eras_{{0, offset(wall, now)}}, started_(now) {}

  // The lines from `first` on arrive at this time.
  void note_arrival(LineNumber first, WallTime wall, Instant now) {
    if (abs(offset(wall, now) - eras_.back().offset) < 500ms) return;
    if (eras_.size() == max_eras) eras_.erase(eras_.begin() + 1);
    eras_.push_back({first, offset(wall, now)});
  }

  Millis age(LineNumber line, WallTime arrival, Instant now) const {
    const auto era = std::prev(std::ranges::upper_bound(eras_, line, {}, &Era::first));
    const WallTime wall_now(now.time_since_epoch() + era->offset);
    // A line from an earlier run whose clock was never set may be of any age, so it counts from the start.
    const bool is_unknown = arrival < clock_is_set_after && wall_now >= clock_is_set_after;
    return std::max(std::chrono::duration_cast<Millis>(is_unknown ? now - started_ : wall_now - arrival),
                    0ms);
  }

 private:
  struct Era {
    LineNumber first = 0;
    std::chrono::nanoseconds offset{};
  };

  static constexpr std::size_t max_eras = 64;
  static constexpr WallTime clock_is_set_after = std::chrono::sys_days(2020y / 1 / 1);

  static std::chrono::nanoseconds offset(WallTime wall, Instant now) {
    return wall.time_since_epoch() - now.time_since_epoch();
  }

  std::vector<Era> eras_;
  Instant started_;
};

}  // namespace spillway
