#include "admin/call_threads.hpp"

#include <thread>
#include <utility>

namespace spillway {

CallThreads::Accepted CallThreads::enqueue(Call call) {
  std::unique_lock lock(mutex_);
  waiting_.push_back(std::move(call));
  if (threads_ < max_) {
    ++threads_;
    lock.unlock();
    try {
      std::thread(&CallThreads::serve_waiting_calls, this).detach();
    } catch (const std::system_error&) {
      serve_waiting_calls();  // The system has no thread to spare, so new connections wait for this one.
    }
  }
  return static_cast<Accepted>(true);
}

void CallThreads::serve_waiting_calls() {
  std::unique_lock lock(mutex_);
  while (!waiting_.empty()) {
    Call call = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    std::exchange(call, nullptr)();
    lock.lock();
  }
  if (--threads_ == 0) all_ended_.notify_all();
}

void CallThreads::shutdown() {
  std::unique_lock lock(mutex_);
  all_ended_.wait(lock, [&] { return threads_ == 0; });
}

}  // namespace spillway
