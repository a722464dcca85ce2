#pragma once

#include <bitset>
#include <map>

#include "base/throttle.hpp"
#include "ingest/stats.hpp"
#include "ledger/reporter.hpp"
#include "net/peer.hpp"
#include "protocol/line.hpp"
#include "protocol/timestamp.hpp"

namespace spillway {

// What became of the lines in one block of input. It travels with them, and shows once they are in the spool.
struct LineCounts {
  std::uint64_t routed = 0;
  std::uint64_t repaired = 0;
  std::uint64_t with_suspect_time = 0;
  SkipCounts skipped{};

  LineCounts& operator+=(const LineCounts& other);
};

// One listener's part of /stats, and its way to the skip ledger.
class ListenerCounters {
 public:
  ListenerCounters(const std::string& listen, Reporter& reporter);

  const std::string& listen() const { return stats_.listen; }

  // Any thread may call these.
  void add(std::uint64_t ListenerStats::* counter, std::uint64_t amount = 1);
  void set_connections(std::uint64_t count);
  void add(const LineCounts& lines);
  ListenerStats stats() const;

  // These count, and say whether the cause is due to be logged again. They are for the loop's thread.
  [[nodiscard]] bool count_refusal(RefusalCause cause, int status);
  [[nodiscard]] bool count_failed_handshake(const std::string& cause);

  // These explain, and count nothing. They are for the loop's thread.
  void report(const Skip& skip) const { skips_.report(skip); }
  void report_bad(const BadLine& line, const Peer& sender) const;
  void report_repairs(const RepairedLine& line, const Peer& sender);
  void report_suspects(TimeScale::Suspects suspects);

 private:
  const Reporter::Channel skips_;
  Throttle time_warning_;
  Throttle clock_warning_;
  std::map<std::pair<RefusalCause, int>, Throttle> refusal_warnings_;
  std::map<std::string, Throttle> handshake_warnings_;  // No cause holds a sender's text, so there are few.
  std::bitset<repair_descriptions.size()> flaws_logged_;

  mutable std::mutex mutex_;  // Guards the numbers in stats_.
  ListenerStats stats_;
};

Reason reason_for(Defect defect);

}  // namespace spillway
