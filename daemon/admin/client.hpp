#pragma once

#include <stdexcept>

#include "config/config.hpp"

namespace spillway {

struct AdminResponse {
  int status = 0;
  std::string body;
};

// Nothing listens at the address, so the call has had no effect.
struct NoDaemon : std::runtime_error {
  using runtime_error::runtime_error;
};

// Calls a running daemon on this machine. Throws NoDaemon, or std::runtime_error if the call breaks off.
AdminResponse call_admin(const AdminConfig& admin, const std::string& method, const std::string& target,
                         Millis timeout, std::string body = {});

// A GET whose answer, if it is a 200, goes on for as long as the daemon likes, and comes in pieces.
AdminResponse follow_admin(const AdminConfig& admin, const std::string& target,
                           const std::function<void(std::string_view)>& on_piece);

}  // namespace spillway
