#pragma once

#include "admin/client.hpp"
#include "base/json.hpp"
#include "base/time.hpp"
#include "cli/commands.hpp"

namespace spillway::cli {

struct RemoteAnswer {
  bool good = false;
  ParsedJson json;
};

// Waits for the outcome however long it takes, and for its turn if the daemon is busy with other calls.
AdminResponse post_in_turn(const AdminConfig& admin, const std::string& target, std::string_view body = {});

// What the daemon says in an answer that is an error.
std::string error_in(const AdminResponse& response);

// The path with the database and the pattern that the options name.
std::string target_for(const Options& options, std::string path);

// Calls the running daemon, about the options' database if they name one. Throws if it cannot be reached, or
// answers with nothing but an error. `duration` is how long the call is meant to take.
RemoteAnswer ask_daemon(const Options& options, const std::string& method, const std::string& path,
                        Millis duration = {});

}  // namespace spillway::cli
