#pragma once

#include <vector>

#include "spool/format.hpp"

namespace spillway {

// Decides when a log has to be synced. It has no clock, lock or I/O.
//
// A line must be on the disk within the interval, unless it has been delivered by then. So a writer that
// keeps up with a trickle needs no sync for its lines, and each one would write whole pages for a few bytes.
// It still syncs now and then, at a moment when nothing waits. That is sooner than the kernel would write the
// pages by itself, at some moment when a line does wait.
//
// Once the disk holds a line as waiting, a power cut has it sent again, and it could overwrite a newer value.
// Until a later sync has recorded its delivery, newer lines must therefore reach the disk, delivered or not.
class SyncSchedule {
 public:
  // The log that was found at the start may not have been synced.
  SyncSchedule(Position position, Instant now) : position_(position), synced_(position), owed_since_(now) {}

  void note_position(Position position, Instant now);
  // Nothing if no sync is needed.
  std::optional<Instant> due(Millis interval) const;

  // It covers the position that was last noted.
  void sync_started(Instant now);
  // Lines that came during the sync may have reached the disk too, as waiting.
  void sync_succeeded() { synced_.tail = position_.tail; }
  void sync_failed(Instant now) { owed_since_ = now; }

 private:
  struct Arrival {
    LineNumber end = 0;
    Instant time;  // Of the first of its lines.
  };

  Position position_;
  Position synced_;
  Instant synced_at_;
  std::vector<Arrival> arrivals_;         // Of the lines that still have to reach the disk.
  std::optional<Instant> changed_since_;  // The first change after the last sync.
  std::optional<Instant> owed_since_;     // A sync is owed within the interval, whatever is delivered.
};

}  // namespace spillway
