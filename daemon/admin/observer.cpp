#include "admin/observer.hpp"

#include <condition_variable>

namespace spillway {

std::jthread Observer::keep_observing() {
  return std::jthread([this](const std::stop_token& stop) {
    constexpr Millis interval = 20s;
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) snapshot();
  });
}

Snapshot Observer::snapshot() {
  const std::scoped_lock lock(mutex_);
  Snapshot taken = take_();
  taken.trends = tracker_.observe(taken);
  return taken;
}

}  // namespace spillway
