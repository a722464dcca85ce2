#include "admin/trends.hpp"

#include "admin/losses.hpp"
#include "admin/snapshot.hpp"

namespace spillway {

Trends TrendTracker::observe(const Snapshot& snapshot) {
  Streaks streaks;
  const auto follow = [&](const std::string& owner, const auto& stats, auto counters, auto& recent) {
    for (const auto& counter : counters) {
      const std::uint64_t total = counter.read(stats);
      if (total == 0) continue;
      const Streaks::key_type key{owner, &counter.symptom};
      const Streak streak = streaks[key] = advanced(key, total, snapshot.uptime);
      if (streak.count == 0) continue;
      recent.push_back({owner, &counter.symptom, streak.count, snapshot.uptime - streak.last_grew});
    }
  };

  Trends trends{.earlier_backlogs = follow_backlogs(snapshot)};
  for (const ListenerStats& listener : snapshot.listeners) {
    follow(listener.listen, listener, listener_losses(), trends.listener_losses);
  }
  for (const auto& [name, database] : snapshot.databases) {
    follow(name, database, database_losses(), trends.database_losses);
  }
  streaks_ = std::move(streaks);
  return trends;
}

TrendTracker::Streak TrendTracker::advanced(const Streaks::key_type& key, std::uint64_t total,
                                            Millis now) const {
  const auto known = streaks_.find(key);
  // A counter that has fallen belongs to a new listener or database of the same name.
  Streak streak = known != streaks_.end() && known->second.total <= total ? known->second : Streak{};
  if (now - streak.last_grew >= Trends::memory) streak.count = 0;
  if (total == streak.total) return streak;
  return {total, streak.count + total - streak.total, now};
}

std::map<std::string, std::uint64_t> TrendTracker::follow_backlogs(const Snapshot& snapshot) {
  std::map<std::string, Backlog> backlogs;
  std::map<std::string, std::uint64_t> earlier;
  for (const auto& [name, database] : snapshot.databases) {
    if (database.state == WriterState::idle) continue;
    Backlog backlog{.latest = database.lines_pending, .latest_at = snapshot.uptime};
    if (const auto known = backlogs_.find(name); known != backlogs_.end()) {
      backlog.earlier = known->second.latest;
      if (snapshot.uptime - known->second.latest_at < backlog_span) backlog = known->second;
    }
    if (backlog.earlier) earlier.emplace(name, *backlog.earlier);
    backlogs.emplace(name, backlog);
  }
  backlogs_ = std::move(backlogs);
  return earlier;
}

}  // namespace spillway
