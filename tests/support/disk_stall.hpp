#pragma once

#include <chrono>

#include "support/process.hpp"

namespace spillway::test {

/// Makes the disk of a daemon slow, through a library that is preloaded into it.
class DiskStall {
 public:
  static constexpr std::chrono::hours until_ended{1};

  /// Adds what a daemon needs to feel the stall.
  ProcessOptions applied_to(ProcessOptions options = {}) const;

  /// How long each pwrite() takes, and each fsync() or fdatasync(). It also applies to calls under way.
  void set(std::chrono::milliseconds write, std::chrono::milliseconds sync) const;
  void end() const { set({}, {}); }

 private:
  TempDirectory directory_;
  std::string control_file_ = directory_ / "delays";
};

}  // namespace spillway::test
