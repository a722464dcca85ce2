#pragma once

#include <future>
#include <mutex>

#include "base/time.hpp"
#include "net/executor.hpp"

namespace spillway {

// Asks a loop whether it still turns. It costs nothing until somebody asks. Any thread but the loop's may.
class LivenessProbe {
 public:
  LivenessProbe(Executor& loop, Millis patience) : loop_(loop), patience_(patience) {}

  // Blocks until the loop answers, or until the oldest question that is open has run out of patience.
  bool is_alive();

 private:
  Executor& loop_;
  const Millis patience_;

  std::mutex mutex_;  // Guards what follows.
  std::shared_future<void> answer_;
  Instant asked_;
};

}  // namespace spillway
