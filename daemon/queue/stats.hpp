#pragma once

#include <string>

#include "ledger/reason.hpp"

namespace spillway {

// admin/counters.hpp says what each number means.
struct QueueStats {
  std::uint64_t lines_recovered = 0;
  std::uint64_t lines_replayed = 0;
  std::uint64_t lines_received = 0;
  std::uint64_t lines_delivered = 0;
  std::uint64_t lines_pending = 0;
  SkipCounts lines_skipped{};
  std::uint64_t spool_bytes = 0;
  std::uint64_t spool_max_bytes = 0;
  std::uint64_t oldest_pending_ms = 0;
  bool spool_full = false;
  std::string spool_error;
};

}  // namespace spillway
