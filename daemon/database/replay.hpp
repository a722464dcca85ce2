#pragma once

#include "database/database.hpp"

namespace spillway {

struct ReplayResult {
  std::uint64_t replayed = 0;
  std::uint64_t remaining = 0;
  std::string problem;  // Why some remain.
  std::uint64_t invalid =
      0;  // Letters that nobody has mended yet. They are no problem, and not in `remaining`.
};

// Puts a database's dead letters back in its queue. A file goes only once its lines are synced in the spool,
// so an interruption repeats lines at worst. Blocks, also for room while the queue drains; one call at a
// time.
ReplayResult replay(Database& database);

}  // namespace spillway
