#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "support/process.hpp"

namespace spillway::test::chaos {

/// Leads a process's log through a pipe whose reader can stall, and on to where `Process` looks for it.
class LogPipe {
 public:
  LogPipe();
  ~LogPipe();

  Command wrapper() const;
  /// Fills the pipe, and leaves it unread for that long. Replaces a stall that is under way.
  void stall(std::chrono::milliseconds time) { stalled_until_ = Clock::now() + time; }

 private:
  using Clock = std::chrono::steady_clock;

  void fill() const;
  void drain() const;

  TempDirectory directory_;
  int pipe_ = -1;
  std::atomic<Clock::time_point> stalled_until_;
  std::jthread reader_;
};

}  // namespace spillway::test::chaos
