#pragma once

#include "base/throttle.hpp"
#include "ingest/stats.hpp"
#include "ledger/reporter.hpp"
#include "protocol/line.hpp"
#include "protocol/timestamp.hpp"

namespace spillway {

// One listener's counters. The loop counts without a lock, and publishes once for each block of input.
class Meter {
 public:
  Meter(const std::string& listen, Reporter& reporter);

  ListenerStats& counts() { return counts_; }

  void count_routed(std::uint64_t lines) {
    counts_.lines_received += lines;
    counts_.lines_routed += lines;
  }
  void count_skipped(const Skip& skip);
  void count_bad(const BadLine& line);
  void count_filtered(std::uint64_t lines);
  void count_suspects(TimeScale::Suspects suspects);

  void publish();
  // Any thread may call this.
  ListenerStats stats() const;

 private:
  const Reporter::Channel skips_;
  ListenerStats counts_;
  Throttle time_warning_;

  mutable std::mutex mutex_;
  ListenerStats published_;
};

Reason reason_for(Defect defect);

}  // namespace spillway
