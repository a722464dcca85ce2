#pragma once

#include <map>

#include "admin/trends.hpp"
#include "ingest/stats.hpp"
#include "ledger/reporter.hpp"
#include "writer/stats.hpp"

namespace spillway {

struct ReloadStats {
  std::uint64_t succeeded = 0;
  std::uint64_t failed = 0;
  std::optional<Failure> last_error;  // Cleared by a reload that succeeds.
};

// All that /stats and /metrics show.
struct Snapshot {
  Millis uptime{};
  std::vector<ListenerStats> listeners;
  SkipCounts lifetime_lines_skipped{};  // By all listeners.
  std::map<std::string, DatabaseStats> databases;
  LedgerStats ledger;
  ReloadStats reload;
  std::vector<std::string> unclaimed_spools;
  std::uint64_t log_lines_dropped = 0;
  Trends trends;  // Added by the Observer.
};

// Without `with_text`, it leaves out the text of lines and of servers' messages.
std::string stats_json(const Snapshot& snapshot, bool with_text);
std::string prometheus_text(const Snapshot& snapshot);

}  // namespace spillway
