#pragma once

#include "base/json.hpp"

namespace spillway::cli {

// Two readings of /stats, a moment apart.
struct StatsReadings {
  ParsedJson before;
  ParsedJson now;
};

// What `spillway status` shows. It is safe for a terminal.
std::string status_text(const StatsReadings& stats);

}  // namespace spillway::cli
