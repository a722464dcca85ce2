#pragma once

#include <set>

#include "base/throttle.hpp"
#include "net/loop.hpp"
#include "queue/queue.hpp"
#include "spool/sync_schedule.hpp"
#include "spool/totals_file.hpp"

namespace spillway {

// Has a worker sync one spool when that is due or awaited, and then store the totals that the sync has made
// safe. Any thread may call it.
class Syncer : public std::enable_shared_from_this<Syncer> {
 public:
  // Gets the error's text, or nothing. It is called on the worker.
  using Callback = std::function<void(const std::string& error)>;

  struct Dependencies {
    std::shared_ptr<Queue> queue;
    std::shared_ptr<TotalsFile> totals_file;
    std::function<Totals()> totals_of_this_run;
    Loop& loop;  // It keeps the time.
    Executor& worker;
  };
  Syncer(std::string name, Dependencies dependencies);

  void set_interval(Millis interval);
  // New lines are synced within the interval, unless they are delivered by then.
  void note_change();
  // The log is synced at once. Callers that come during one sync share the next.
  void after_sync(Callback callback);
  // Waits for the disk, and may throw. After this, nothing touches the spool's files.
  void close();

 private:
  // These need the lock.
  void note_position();
  void follow_schedule();
  void start_sync();

  void sync();
  void store_totals(const Totals& totals);

  const std::string name_;
  const Dependencies with_;

  std::mutex mutex_;  // Guards the next five.
  Millis interval_{};
  SyncSchedule schedule_;
  std::set<Instant> timers_;  // Those that are set. None is cancelled, as each only looks at the schedule.
  bool is_syncing_ = false;
  std::vector<Callback> waiting_;

  std::mutex disk_mutex_;  // Held while syncing, by workers only. Guards the rest.
  bool closed_ = false;
  Instant totals_due_ = Instant::min();
  Throttle complaints_;
};

}  // namespace spillway
