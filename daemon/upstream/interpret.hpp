#pragma once

#include "upstream/answer.hpp"

namespace spillway {

struct Response {
  int status = 0;
  std::string body;  // May be cut short.
  std::string retry_after;
};

// What a server meant by its response to these lines.
Answer interpret(const Response& response, std::string_view lines, WallTime now);

}  // namespace spillway
