#pragma once

#include <string>

#include "queue/line_set.hpp"

namespace spillway {

// Drops the pending lines before `end`.
struct Purge {
  LineNumber end = 0;
  LineSet stored;        // The server has confirmed these, so they count as delivered instead.
  LineSet maybe_stored;  // These were in a request whose answer, or lack of one, leaves that open.
};

struct PurgeResult {
  std::uint64_t purged = 0;
  std::uint64_t unsure = 0;  // Those of the purged lines that the server may have stored all the same.
  std::string problem;       // Empty if all went well.
};

}  // namespace spillway
