#pragma once

#include <vector>

#include "spool/format.hpp"

namespace spillway {

// Tells the age of lines. The spool records their arrival by the wall clock, which may be stepped afterwards,
// so this remembers how that clock stood to the steady one when each line came. It has no clock of its own.
class LineClock {
 public:
  // The wall clock has been stepped by this much in all since the lines from `first` on arrived. Unlike the
  // steady clock's readings, this still means something after a reboot.
  struct Correction {
    LineNumber first = 0;
    Millis amount{};
  };

  // The corrections are those of an earlier run, in order. The next line to come is `tail`.
  LineClock(WallTime wall, Instant now, const std::vector<Correction>& corrections, LineNumber tail);

  // The lines from `first` on arrive at this time. True if the wall clock has been stepped.
  bool note_arrival(LineNumber first, WallTime wall, Instant now);
  Millis age(LineNumber line, WallTime arrival, Instant now) const;
  // Empty if the lines from `head` on need none.
  std::vector<Correction> corrections(LineNumber head) const;

 private:
  // The lines that came between two steps of the wall clock.
  struct Era {
    LineNumber first = 0;
    std::chrono::nanoseconds offset{};  // Of the wall clock from the steady one.
  };

  std::vector<Era>::const_iterator era_of(LineNumber line) const;

  std::vector<Era> eras_;  // In order. The first begins at line 0.
  Instant started_;
};

}  // namespace spillway
