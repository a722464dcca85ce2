#pragma once

#include <memory>

#include "net/executor.hpp"

namespace spillway {

// Threads for work that may block. Tasks start in the order in which they were posted.
class WorkerPool final : public Executor {
 public:
  // The name shows in `top -H` and in a debugger.
  WorkerPool(const char* name, unsigned threads);
  ~WorkerPool() override;

  void post(std::function<void()> task) override;
  // Blocks until the tasks that are running have ended. No other starts afterwards.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spillway
