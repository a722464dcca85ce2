#pragma once

#include <map>
#include <optional>

#include "admin/problem.hpp"
#include "base/time.hpp"

namespace spillway {

struct Snapshot;

// What a counter of losses has gained since it last stood still for `Trends::memory`.
struct RecentLoss {
  std::string owner;  // A listener or a database.
  const Symptom* symptom = nullptr;
  std::uint64_t count = 0;
  Millis quiet_for{};
};

// What the counters alone cannot tell: which of them have moved lately.
struct Trends {
  static constexpr Millis memory = 5min;

  std::vector<RecentLoss> listener_losses;
  std::vector<RecentLoss> database_losses;
  // What was pending a little earlier, for each database that has been busy ever since.
  std::map<std::string, std::uint64_t> earlier_backlogs;
};

// Finds the trends in a series of snapshots. Their uptime is its only clock.
class TrendTracker {
 public:
  // A backlog is compared with a reading that is at least this old.
  static constexpr Millis backlog_span = 10s;

  Trends observe(const Snapshot& snapshot);

 private:
  struct Streak {
    std::uint64_t total = 0;  // The counter's last value.
    std::uint64_t count = 0;
    Millis last_grew{};
  };
  struct Backlog {
    std::optional<std::uint64_t> earlier;
    std::uint64_t latest = 0;
    Millis latest_at{};
  };
  using Streaks = std::map<std::pair<std::string, const Symptom*>, Streak>;

  Streak advanced(const Streaks::key_type& key, std::uint64_t total, Millis now) const;
  std::map<std::string, std::uint64_t> follow_backlogs(const Snapshot& snapshot);

  // Both are made anew from each snapshot, so that they forget what has been removed.
  Streaks streaks_;
  std::map<std::string, Backlog> backlogs_;
};

}  // namespace spillway
