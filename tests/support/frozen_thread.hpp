#pragma once

#include "support/process.hpp"

namespace spillway::test {

/// Holds one thread of a child still for as long as it lives, while the child's other threads run on.
class FrozenThread {
 public:
  FrozenThread(const Process& process, const std::string& name);
  FrozenThread(const FrozenThread&) = delete;
  FrozenThread& operator=(const FrozenThread&) = delete;
  ~FrozenThread();

 private:
  pid_t thread_;
};

}  // namespace spillway::test
