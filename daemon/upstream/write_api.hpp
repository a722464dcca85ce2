#pragma once

#include "config/config.hpp"
#include "upstream/answer.hpp"

namespace spillway {

struct WriteCall {
  std::string target;  // Path and query, to go after the URL's own path.
  std::vector<std::pair<std::string, std::string>> headers;
  std::vector<std::string> secrets;  // Each form in which the request holds one.
};

// It uses the secrets as they were last read.
WriteCall write_call(const DatabaseConfig& database);

// Only InfluxDB 1 has to be asked, and can be with the credentials for writing.
bool will_create_database(const DatabaseConfig& database);
bool says_database_is_missing(const Answer& answer);
WriteCall create_call(const DatabaseConfig& database);

// With a proxy, the head is addressed to that.
std::string request_head(const WriteCall& call, const ServerUrl& server,
                         const std::optional<ServerUrl>& proxy, std::size_t body_bytes);
// Asks a proxy for a tunnel to the server.
std::string tunnel_head(const ServerUrl& server, const ServerUrl& proxy);

// Takes the secrets out of a server's words, and cuts them to a size fit for a log.
void redact(std::string& message, const WriteCall& call);

std::string describe(const Answer& answer);
// What to look at after a `misconfigured` answer.
std::string advice(const Answer& answer, const DatabaseConfig& database);

}  // namespace spillway
