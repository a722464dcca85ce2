#pragma once

#include "database/database.hpp"
#include "database/letter_sorter.hpp"

namespace spillway {

struct ReplayResult {
  LetterCounts letters;
  std::uint64_t remaining = 0;  // Letters that a problem has kept from being looked at.
  std::string problem;
};

// Puts a database's dead letters back in its queue. A file goes only once its lines are synced in the spool,
// so an interruption repeats lines at worst. Blocks, also for room while the queue drains; one call at a
// time.
ReplayResult replay(Database& database, const ReplayOptions& options);

}  // namespace spillway
