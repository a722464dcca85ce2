#pragma once

#include "base/throttle.hpp"
#include "net/loop.hpp"
#include "queue/queue.hpp"

namespace spillway {

// Has a worker sync one spool when that is due or awaited. Any thread may call it.
class Syncer : public std::enable_shared_from_this<Syncer> {
 public:
  // Gets the error's text, or nothing. It is called on the worker.
  using Callback = std::function<void(const std::string& error)>;

  // The loop keeps the time.
  Syncer(std::string name, std::shared_ptr<Queue> queue, Loop& loop, Executor& worker);

  void set_interval(Millis interval);
  // The log is synced within the interval.
  void note_change();
  // The log is synced at once. Callers that come during one sync share the next.
  void after_sync(Callback callback);
  // Waits for the disk, and may throw. After this, nothing touches the spool's files.
  void close();

 private:
  void sync();

  const std::string name_;
  const std::shared_ptr<Queue> queue_;
  Loop& loop_;
  Executor& worker_;

  std::mutex mutex_;  // Guards the next four.
  Millis interval_{};
  bool timer_is_set_ = false;
  bool is_syncing_ = false;
  std::vector<Callback> waiting_;

  std::mutex disk_mutex_;  // Held while syncing, by workers only. Guards the rest.
  bool closed_ = false;
  Throttle complaints_;
};

}  // namespace spillway
