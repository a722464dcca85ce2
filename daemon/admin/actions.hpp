#pragma once

#include <span>

#include "database/database.hpp"

namespace spillway {

struct AdminReply {
  int status = 200;
  std::string json;

  static AdminReply error(int status, std::string_view message);
};

// Both block until the outcome is known; a flush, until the stop at most.
AdminReply flush_databases(std::span<const std::shared_ptr<Database>> databases,
                           const std::atomic<bool>& stop);
AdminReply replay_dead_letters(std::span<const std::shared_ptr<Database>> replicas);

}  // namespace spillway
