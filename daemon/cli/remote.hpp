#pragma once

#include "base/json.hpp"
#include "base/time.hpp"
#include "cli/commands.hpp"

namespace spillway::cli {

struct RemoteAnswer {
  bool good = false;
  ParsedJson json;
};

// Calls the running daemon, about the options' database if they name one. Throws if it cannot be reached, or
// answers with nothing but an error.
RemoteAnswer ask_daemon(const Options& options, const std::string& method, const std::string& path);

}  // namespace spillway::cli
