#include "watch/watchers.hpp"

#include <utility>

namespace spillway {

void Watchers::add(std::shared_ptr<Watcher> watcher) {
  loop_.post([this, watcher = std::move(watcher)] { watchers_.push_back(watcher); });
}

std::future<void> Watchers::remove(std::shared_ptr<Watcher> watcher) {
  const auto removed = std::make_shared<std::promise<void>>();
  std::future<void> result = removed->get_future();
  loop_.post([this, removed, watcher = std::move(watcher)]() mutable {
    // The caller should be the last owner, so that this loop does not spend its time freeing tables.
    std::erase(watchers_, std::exchange(watcher, nullptr));
    removed->set_value();
  });
  return result;
}

}  // namespace spillway
