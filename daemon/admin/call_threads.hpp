#pragma once

#include <httplib.h>

#include <condition_variable>
#include <deque>

namespace spillway {

// Gives each connection of the admin server a thread, up to a limit. Unlike the library's pool, it keeps none
// while nobody calls.
class CallThreads final : public httplib::TaskQueue {
 public:
  using Call = std::function<void()>;
  // It is void in the library's older versions, and bool in the newer.
  using Accepted = decltype(std::declval<TaskQueue&>().enqueue(Call()));

  explicit CallThreads(std::size_t max) : max_(max) {}

  Accepted enqueue(Call call) override;
  // Blocks until all calls are over.
  void shutdown() override;

 private:
  void serve_waiting_calls();

  const std::size_t max_;
  std::mutex mutex_;  // Guards what follows.
  std::condition_variable all_ended_;
  std::deque<Call> waiting_;
  std::size_t threads_ = 0;
};

}  // namespace spillway
