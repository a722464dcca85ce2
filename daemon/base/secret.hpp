#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/time.hpp"

namespace spillway {

// A token or password, given outright or kept in a file that may change. It cannot be printed by accident.
// Copies share what they have read, and any thread may call them.
class Secret {
 public:
  Secret() = default;

  // Both throw, without showing the value, if it is unusable.
  static Secret literal(std::string_view value);
  static Secret from_file(const std::filesystem::path& path);

  explicit operator bool() const { return state_ != nullptr; }

  // Empty if unset. It may read the file again, and so may wait for the disk.
  std::string reveal(Instant now = Clock::now()) const;

  // The steps of that, for a loop, which must leave refresh() to a worker.
  // True if the file is due to be read again. The caller must then see that refresh() is called.
  bool claim_refresh(Instant now = Clock::now()) const;
  // A file that has become empty or unreadable keeps its last value.
  void refresh() const;
  std::string cached() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace spillway
