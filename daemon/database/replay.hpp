#pragma once

#include "database/database.hpp"

namespace spillway {

struct ReplayResult {
  std::uint64_t replayed = 0;
  std::uint64_t remaining = 0;
  std::string problem;  // Why some remain.
};

// Puts a database's dead letters back in its queue. A file goes only once its lines are synced in the spool,
// so an interruption repeats lines at worst. Blocks; one call at a time.
ReplayResult replay(Database& database);

}  // namespace spillway
