#pragma once

#include "config/config.hpp"

namespace spillway {

struct AdminResponse {
  int status = 0;
  std::string body;
};

// Calls a running daemon on this machine. Throws std::runtime_error if none answers.
AdminResponse call_admin(const AdminConfig& admin, const std::string& method, const std::string& target,
                         Millis timeout);

}  // namespace spillway
