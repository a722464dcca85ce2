#pragma once

#include <span>

#include "upstream/answer.hpp"

namespace spillway {

struct Response {
  int status = 0;
  std::string body;  // May be cut short.
  std::string retry_after;
};

// What a server meant by its response to these lines. With a status in `success_status`, any body that names
// no refused line means written.
Answer interpret(const Response& response, std::string_view lines, WallTime now,
                 std::span<const std::uint64_t> success_status = {});

}  // namespace spillway
