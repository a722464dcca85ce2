#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "spool/segment_log.hpp"

namespace spillway {

// Syncs one spool on a thread of its own, since neither senders nor a hanging request may wait for the disk.
// Any thread may call it.
class Syncer {
 public:
  // Gets the error's text, or nothing. It is called on the syncing thread.
  using Callback = std::function<void(const std::string& error)>;

  explicit Syncer(Millis interval) : interval_(interval) {}

  void set_interval(Millis interval);
  // The log is synced within the interval.
  void note_change();
  // The log is synced at once. Callers that come during one sync share the next.
  void after_sync(Callback callback);

  // Blocks until the stop is requested and nobody waits.
  void run(SegmentLog& log, std::string_view name, const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any wake_;
  Millis interval_;
  std::optional<Instant> due_;
  std::vector<Callback> waiting_;
};

}  // namespace spillway
