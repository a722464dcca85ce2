#pragma once

#include "ledger/reporter.hpp"
#include "net/threads.hpp"
#include "spool/state_directory.hpp"
#include "upstream/servers.hpp"
#include "writer/buffer_pool.hpp"

namespace spillway {

// What all databases share. It must outlive them.
struct DatabaseContext {
  const StateDirectory& state;
  Reporter& reporter;
  Threads& threads;

  // For the sender loop.
  std::shared_ptr<Servers> servers = std::make_shared<Servers>(threads.sender, threads.reads);
  std::shared_ptr<BufferPool> buffers = std::make_shared<BufferPool>();
};

}  // namespace spillway
