#include "queue/line_clock.hpp"

#include <algorithm>

namespace spillway {
namespace {

constexpr std::size_t max_eras = 64;
constexpr Millis smallest_step = 500ms;
// A device that boots in 1970 takes a step of decades each time, and their sum must not overflow.
constexpr Millis largest_correction = std::chrono::years(100);
constexpr WallTime clock_is_set_after = std::chrono::sys_days(2020y / 1 / 1);

std::chrono::nanoseconds offset_between(WallTime wall, Instant now) {
  return wall.time_since_epoch() - now.time_since_epoch();
}

}  // namespace

LineClock::LineClock(WallTime wall, Instant now, const std::vector<Correction>& corrections, LineNumber tail)
    : started_(now) {
  const std::chrono::nanoseconds offset = offset_between(wall, now);
  for (const auto& [first, amount] : corrections) {
    // A power cut may have taken the newest lines, whose numbers are then used again.
    eras_.push_back(
        {std::min(first, tail), offset - std::clamp(amount, -largest_correction, largest_correction)});
  }
  if (eras_.empty()) eras_.push_back({0, offset});
  eras_.front().first = 0;
}

bool LineClock::note_arrival(LineNumber first, WallTime wall, Instant now) {
  const std::chrono::nanoseconds offset = offset_between(wall, now);
  if (abs(offset - eras_.back().offset) < smallest_step) return false;
  if (eras_.size() == max_eras) eras_.erase(eras_.begin() + 1);
  eras_.push_back({first, offset});
  return true;
}

Millis LineClock::age(LineNumber line, WallTime arrival, Instant now) const {
  const WallTime wall_now(now.time_since_epoch() + era_of(line)->offset);
  // A line from an earlier run whose clock was never set may be of any age, so it counts from the start.
  const bool is_unknown = arrival < clock_is_set_after && wall_now >= clock_is_set_after;
  return std::max(std::chrono::duration_cast<Millis>(is_unknown ? now - started_ : wall_now - arrival), 0ms);
}

std::vector<LineClock::Correction> LineClock::corrections(LineNumber head) const {
  std::vector<Correction> found;
  for (auto era = era_of(head); era != eras_.end(); ++era) {
    found.push_back({era->first, std::chrono::round<Millis>(eras_.back().offset - era->offset)});
  }
  if (found.size() == 1) found.clear();
  return found;
}

std::vector<LineClock::Era>::const_iterator LineClock::era_of(LineNumber line) const {
  return std::prev(std::ranges::upper_bound(eras_, line, {}, &Era::first));
}

}  // namespace spillway
