#pragma once

#include <functional>

namespace spillway {

// Somewhere for work to run: a loop, or a pool of threads.
class Executor {
 public:
  virtual ~Executor() = default;
  // Returns at once. Any thread may call it.
  virtual void post(std::function<void()> task) = 0;
};

}  // namespace spillway
