#pragma once

#include "base/time.hpp"

namespace spillway {

// Keeps a warning that could come thousands of times a second to once a minute.
class Throttle {
 public:
  bool allows(Instant now = Clock::now()) {
    if (now < next_) return false;
    next_ = now + 1min;
    return true;
  }

 private:
  Instant next_ = Instant::min();
};

}  // namespace spillway
