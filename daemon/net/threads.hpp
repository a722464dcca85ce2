#pragma once

#include <thread>

#include "net/loop.hpp"
#include "net/strand.hpp"
#include "net/worker_pool.hpp"

namespace spillway {

// The threads that move lines. Their number is fixed, however many databases and senders there are.
class Threads {
 public:
  Threads();
  ~Threads() { stop(); }

  // Ends all but the ingest loop. Blocks until the tasks that are running have ended, and drops the others.
  void stop();

  // The two loops never wait for anything but their sockets and timers.
  Loop ingest;  // Reads listeners, on the thread that calls its run().
  Loop sender;  // Runs every batch writer and every request to a server.

  // Workers wait for the disk. They are apart so that a slow sync delays no append and no batch.
  WorkerPool appends{"append", 1};  // One, so that lines reach a spool in their order of arrival.
  WorkerPool reads{"read", 2};      // Reading and committing batches, dead letters, opening spools.
  WorkerPool syncs{"sync", 3};
  Strand packing{syncs};  // Compresses backlogs, on one of those threads at a time.

 private:
  std::thread sender_thread_;
};

}  // namespace spillway
