#pragma once

#include <deque>
#include <mutex>

#include "net/executor.hpp"

namespace spillway {

// Runs its tasks on another executor, in order and one at a time. However many wait here, they take at most
// one of that executor's threads and one place in its queue.
class Strand final : public Executor {
 public:
  explicit Strand(Executor& executor) : executor_(executor) {}

  void post(std::function<void()> task) override {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    if (tasks_.size() == 1) executor_.post([this] { run_first(); });
  }

 private:
  void run_first() {
    std::unique_lock lock(mutex_);
    std::function<void()> task = std::move(tasks_.front());
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    tasks_.pop_front();
    if (!tasks_.empty()) executor_.post([this] { run_first(); });
  }

  Executor& executor_;
  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;  // The first is running, or has been posted.
};

}  // namespace spillway
