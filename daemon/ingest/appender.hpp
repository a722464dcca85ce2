#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "ingest/record_pool.hpp"
#include "ingest/spool_write.hpp"

namespace spillway {

// Takes lines from the ingest loop to the spools, so that the loop never waits for a disk. Writes gather here
// while the append thread stores those that gathered before. For the loop's thread.
class Appender {
 public:
  struct Signals {
    std::function<void()> room_was_made;
    std::function<void(const Destination&)> was_written;
  };

  Appender(Loop& loop, Executor& append_thread, Signals signals);

  RecordPool& pool() { return pool_; }

  // Callers hear once the lines are in the spools, and synced where a database wants that before an answer.
  // If no disk is involved, that is before this returns.
  void submit(SpoolWrite write);

  // ---- So much has gathered that senders to a disk must wait, or, if they cannot, lose their lines.

  bool streams_must_wait() const { return gathered_from_sockets_ >= job_bytes; }
  bool requests_must_wait() const { return gathered_from_requests_ >= 4_MiB; }
  bool is_overflowing() const { return gathered_from_sockets_ >= 8_MiB; }

  // The queue's room, less what is on its way there. There is none while its disk refuses lines.
  Queue::Room room(const Destination& database) const;
  bool is_full(const Destination& database) const;

  // ---- For a stop.

  // Whether lines are on their way to it, other than those that its disk has refused.
  bool is_appending_to(const Database& database) const;
  void retry_now();
  void give_up_retrying() { retry_.cancel(); }
  bool is_busy() const { return !gathering_.empty() || !storing_.empty(); }
  // Logs the lines from sockets that have not reached a spool. False if there are any.
  bool report_lost_lines() const;

 private:
  // Large enough to be worth waking a thread, and small enough to be stored while it is in the CPU's cache.
  static constexpr std::size_t job_bytes = 256_KiB;

  // What is on its way to one database. An idle one has none.
  struct Pending {
    std::int64_t bytes = 0;
    std::int64_t lines = 0;
    SpoolWrite* open = nullptr;  // The last write in gathering_, if small ones may join it.
    bool is_refused = false;     // Its next writes go to refused_ until a retry succeeds.
  };

  void gather(SpoolWrite write);
  void merge(SpoolWrite small);
  void schedule();
  bool is_pressing() const;
  void end_turn();
  void hand_over();
  void finish();
  void conclude(SpoolWrite& write);
  void answer_after_sync(SpoolWrite& write);
  bool goes_to_refusing_disk(const SpoolWrite& write) const;

  Loop& loop_;
  Executor& append_thread_;
  const Signals signals_;
  RecordPool pool_;

  // Each is in order of arrival.
  std::list<SpoolWrite> gathering_;
  std::list<SpoolWrite> storing_;  // The append thread's, until it calls finish() on the loop.
  std::list<SpoolWrite> refused_;

  boost::unordered_flat_map<const Destination*, Pending> pending_;
  std::size_t gathered_from_sockets_ = 0;
  std::size_t gathered_from_requests_ = 0;
  std::size_t gathered_by_last_turn_ = 0;  // From requests.
  std::size_t awaited_syncs_ = 0;
  Instant last_hand_over_;
  Timer end_of_turn_;
  Timer end_of_gathering_;
  Timer retry_;
};

}  // namespace spillway
