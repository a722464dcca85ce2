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

// The call broke off, so it may or may not have had its effect.
struct NoAnswer : std::runtime_error {
  using runtime_error::runtime_error;
};

// Calls a running daemon on this machine, or throws one of the above.
AdminResponse call_admin(const AdminConfig& admin, const std::string& method, const std::string& target,
                         Millis timeout, std::string_view body = {});

// A GET whose answer, if it is a 200, goes on for as long as the daemon likes, and comes in pieces.
AdminResponse follow_admin(const AdminConfig& admin, const std::string& target,
                           const std::function<void(std::string_view)>& on_piece);

}  // namespace spillway
