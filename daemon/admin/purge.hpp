#pragma once

#include "admin/actions.hpp"

namespace spillway {

// Drops the backlog of each. Blocks until that is done, or until the stop.
AdminReply purge_databases(std::span<const std::shared_ptr<Database>> databases,
                           const std::atomic<bool>& stop);
// The same reply, without dropping anything.
AdminReply preview_purge(std::span<const std::shared_ptr<Database>> databases);

}  // namespace spillway
