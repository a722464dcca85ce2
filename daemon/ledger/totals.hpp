#pragma once

#include "base/time.hpp"
#include "ledger/reason.hpp"

namespace spillway {

// The counts that outlive the process. Listeners have only skips.
struct Totals {
  WallTime since;
  std::uint64_t lines_delivered = 0;
  SkipCounts lines_skipped{};
  std::uint64_t dead_letters_evicted = 0;
};

}  // namespace spillway
