#pragma once

#include <list>

#include "database/registry.hpp"
#include "ingest/listener_counters.hpp"

namespace spillway {

// Lines that go into the spools of their databases together, or not at all.
struct SpoolWrite {
  struct Part {
    DatabaseLease database;
    std::shared_ptr<RecordBuffer> records;  // Copies share one.
    Waiters::Callback on_fate;
  };
  struct Count {
    std::shared_ptr<ListenerCounters> counters;
    LineCounts lines;
  };
  struct Outcome {
    std::error_code refusal;  // If set, no spool has the lines.
    std::string sync_error;
  };
  using Caller = std::function<void(const Outcome&)>;

  std::vector<Part> parts;
  std::vector<Count> counts;    // Added once the lines are in the spools.
  std::vector<Caller> callers;  // Without any, nobody can be told of a refusal, so the lines are tried again.
  std::error_code refusal;
};

inline bool is_on_disk(const Destination& database) {
  return database.config()->spool.on_disk;
}

// Both wait for the disk, unless every database is memory-only. A disk's refusal goes to the write's
// `refusal`.
void store(SpoolWrite& write);
// Once a spool has refused a write, it is not given the later ones, so that lines keep their order.
void store_in_order(std::list<SpoolWrite>& writes);

}  // namespace spillway
