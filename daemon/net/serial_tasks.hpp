#pragma once

#include <deque>

#include "net/executor.hpp"

namespace spillway {

// Runs a loop's slow tasks one at a time. A task begins on the loop, works on a worker and finishes on the
// loop. Its work may therefore read, without a lock, whatever only these tasks change.
class SerialTasks {
 public:
  struct Steps {
    std::function<void()> work;  // Empty if the task turned out to need none. It must not throw.
    std::function<void()> finish = [] {};
  };

  SerialTasks(Executor& loop, Executor& workers) : loop_(loop), workers_(workers) {}

  // Both are for the loop's thread. The task never begins within the call.
  void add(std::function<Steps()> begin);
  bool is_idle() const { return tasks_.empty(); }

 private:
  void run_first();
  void finish_first(const Steps& steps);

  Executor& loop_;
  Executor& workers_;
  std::deque<std::function<Steps()>> tasks_;  // The first is under way.
};

}  // namespace spillway
