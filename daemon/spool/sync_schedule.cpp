#include "spool/sync_schedule.hpp"

#include <algorithm>

namespace spillway {
namespace {

// How long the record of a delivery may stay unsynced. Linux writes a page by itself after 30 s.
constexpr Millis delay_when_caught_up = 27s;
constexpr Millis longest_delay = 29s;
// With more, the sync costs little for each line, and a power cut would repeat many.
constexpr std::uint64_t max_unsynced_deliveries = 10'000;

// Arrivals beyond these share an entry, which only makes their sync earlier.
constexpr Millis arrival_resolution = 10ms;
constexpr std::size_t max_arrivals = 64;

bool is_caught_up(Position position) {
  return position.committed >= position.tail;
}

}  // namespace

void SyncSchedule::note_position(Position position, Instant now) {
  if (position == position_) return;
  if (!changed_since_) changed_since_ = now;
  if (position.tail > position_.tail) {
    if (arrivals_.empty() ||
        (arrivals_.size() < max_arrivals && now - arrivals_.back().time >= arrival_resolution)) {
      arrivals_.push_back({.time = now});
    }
    arrivals_.back().end = position.tail;
  }
  position_ = position;

  if (is_caught_up(synced_)) {
    std::erase_if(arrivals_, [&](const Arrival& arrival) { return arrival.end <= position.committed; });
  }
  if (position.committed - synced_.committed > max_unsynced_deliveries && !owed_since_) {
    owed_since_ = changed_since_;
  }
}

std::optional<Instant> SyncSchedule::due(Millis interval) const {
  std::optional<Instant> earliest;
  const auto at_the_latest = [&](Instant time) { earliest = std::min(time, earliest.value_or(time)); };
  if (owed_since_) at_the_latest(*owed_since_ + interval);
  if (changed_since_) {
    at_the_latest(*changed_since_ +
                  std::max(interval, is_caught_up(position_) ? delay_when_caught_up : longest_delay));
  }
  if (!arrivals_.empty()) {
    at_the_latest(arrivals_.front().time + interval);
    // Sync while nothing waits. A later sync could catch the next line of a trickle as waiting, which would
    // call for yet another sync, and so on.
    if (is_caught_up(position_)) at_the_latest(synced_at_ + interval / 2);
  }
  return earliest;
}

void SyncSchedule::sync_started(Instant now) {
  synced_ = position_;
  synced_at_ = now;
  arrivals_.clear();
  changed_since_.reset();
  owed_since_.reset();
}

}  // namespace spillway
