#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "admin/snapshot.hpp"

namespace spillway {

// Takes snapshots, and adds their trends. It also takes some unasked, so that the first caller after a quiet
// night is not told that the evening's losses have just happened.
class Observer {
 public:
  explicit Observer(std::function<Snapshot()> take) : take_(std::move(take)) {}

  // Takes those for as long as the thread lives.
  [[nodiscard]] std::jthread keep_observing();
  // Any thread may call it.
  Snapshot snapshot();

 private:
  const std::function<Snapshot()> take_;
  std::mutex mutex_;  // Guards tracker_. Snapshots are taken under it, so that it sees them in order.
  TrendTracker tracker_;
};

}  // namespace spillway
