#pragma once

#include "config/config.hpp"
#include "upstream/answer.hpp"

namespace spillway {

struct WriteCall {
  std::string target;  // Path and query, to go after the URL's own path.
  std::vector<std::pair<std::string, std::string>> headers;
  std::vector<std::string> secrets;  // Each form in which the request holds one.
};

WriteCall write_call(const DatabaseConfig& database);

// Takes the secrets out of a server's words, and cuts them to a size fit for a log.
void redact(std::string& message, const WriteCall& call);

std::string describe(const Answer& answer);
// What to look at after a `misconfigured` answer.
std::string advice(const Answer& answer, const DatabaseConfig& database);

}  // namespace spillway
