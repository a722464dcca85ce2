#pragma once

#include <atomic>
#include <condition_variable>

#include "config/config.hpp"
#include "ledger/reporter.hpp"
#include "queue/account.hpp"
#include "queue/batch_lines.hpp"
#include "queue/line_clock.hpp"
#include "queue/purge.hpp"
#include "queue/refusal.hpp"
#include "queue/shared_lines.hpp"
#include "queue/spool_usage.hpp"
#include "queue/stats.hpp"
#include "queue/waiters.hpp"
#include "spool/segment_log.hpp"

namespace spillway {

// One database's spool with the account of its lines: each is delivered, pending or skipped, at every moment.
// Any thread may call it. Only the calls that say so wait for the disk, and never under the lock.
class Queue {
 public:
  // Waits for the disk.
  Queue(const DatabaseConfig& config, std::unique_ptr<Storage> storage, Reporter& reporter,
        Clocks clocks = {});

  // They are called on some thread, without the lock.
  struct Signals {
    std::function<void()> lines_need_attention = [] {};  // The first line, a full batch, or a waiting caller.
    std::function<void()> log_changed = [] {};
    std::function<void()> room_was_made = [] {};
  };
  // Before any other thread knows the queue.
  void connect(Signals signals) { signals_ = std::move(signals); }
  void configure(const DatabaseConfig& config);

  QueueStats stats() const;
  SegmentLog& log() { return log_; }
  // Records the steps of the wall clock for the next run. Waits for the disk. The caller must hold an Append.
  void save_clock();
  // Those that get the same lines, for other servers.
  void set_other_replicas(std::vector<std::weak_ptr<Queue>> others);

  // ---- For those who add lines.

  // The queue is full when either is 0 or less.
  struct Room {
    std::int64_t bytes = 0;
    std::int64_t lines = 0;
  };
  Room room() const { return {room_bytes_, room_lines_}; }
  bool is_full() const { return room_bytes_ <= 0 || room_lines_ <= 0; }
  std::size_t record_bytes() const {
    return std::min(RecordBuffer::usual_record_bytes, segment_bytes_.load());
  }

  // Adds lines, all or none. Waits for the disk, and for any other Append to end.
  class Append {
   public:
    enum class Origin { received, replayed };

    explicit Append(Queue& queue);
    Append(const Append&) = delete;
    ~Append();

    // It only fills in their headers, so the records can go to other queues too.
    // If it throws std::system_error, this Append is of no more use.
    void write(RecordBuffer& records);
    // For replicas that have each been written the same lines, before any publishes them.
    static void share(std::span<const std::unique_ptr<Append>> appends);
    // The callback is called on some thread, under the lock, and has the lines sent at once.
    void publish(Origin origin = Origin::received, Waiters::Callback on_fate = nullptr);

   private:
    Queue& queue_;
    std::uint64_t lines_ = 0;
    WallTime arrival_;
    Instant steady_arrival_;
    bool is_shared_ = false;
    bool published_ = false;
  };

  // Lines that were meant for it, and are skipped before they reach the spool.
  void count_turned_away(const Skip& skip);

  // ---- For the writer.

  struct Backlog {
    LineNumber head = 0;  // The oldest pending line.
    LineNumber tail = 0;
    std::uint64_t lines = 0;
    bool urgent = false;  // Someone waits for them, or for their room.
  };
  Backlog backlog() const;
  // Lines also need attention once the tail is here. False if it is already.
  bool signal_at(LineNumber tail);

  // These wait for the disk, may throw std::system_error, and must come one at a time.

  // Steps over what is too old or missing, then reads the oldest lines before `end` and holds them.
  void take(BatchText& batch, LineNumber end, const BatchLimits& limits);
  // Reads and holds lines further on. It leaves those that are too old or missing to take().
  void take_ahead(BatchText& batch, LineRange lines, const BatchLimits& limits);
  // Shows the lines a few at a time. False if some are missing.
  bool scan(LineRange lines, const std::function<void(std::string_view)>& visit);
  // Lets the spool forget the lines before `end`. They count as pending until they are settled.
  void commit(LineNumber end);
  // The same, and it also frees their disk space at once.
  void commit(const Purge& purge);

  // The text is needed only if lines are refused.
  void settle(const Settlement& settlement, BatchLines* text);
  PurgeResult settle(const Purge& purge);
  // What settling it now would give.
  PurgeResult preview(const Purge& purge) const;
  // For lines that an earlier run has sent.
  void hold(LineRange lines);
  // The lines may expire again.
  void release(const LineSet& lines);

  // The callback hears, under the lock, what became of the lines that wait now.
  void await_flush(Waiters::Callback callback);
  void attempt_failed(LineNumber batch_end, const std::string& message);
  // The server has been silent for too long. From now on, lines that another replica has stored may be
  // dropped rather than make senders wait.
  void note_stall();

  // ---- For the packer.

  // The writer should have sent the oldest line by now.
  bool is_overdue() const;
  // The log has shrunk. Waits for the disk.
  void note_packing();

 private:
  using Lock = std::unique_lock<std::mutex>;
  class Hold;

  void write_failed(const std::system_error& error);
  void published(const LineMark& first, std::uint64_t lines, Instant arrival, Append::Origin origin,
                 Waiters::Callback on_fate);
  void follow_log();
  LogCursor new_cursor();
  LineMark find_mark(LogCursor& cursor, LineNumber line);
  LineNumber first_fresh(LogCursor& cursor, LineRange lines);
  void step_over(LineRange lines, Reason reason);
  void tell_other_replicas();

  // These need the lock.
  void follow_other_replicas();
  LineNumber droppable_before() const;
  void count_dropped(const LineSet& lines);
  void count_lost(const LineSet& lines, Reason reason, std::string_view detail);
  void update_room(Lock lock);
  std::uint64_t pending_bytes() const { return usage_.pending_bytes(account_, marks_); }
  bool disk_is_failing() const;
  bool is_due() const;
  bool is_urgent() const;

  const std::string name_;
  const Reporter::Channel skips_;
  const Clocks clocks_;
  Signals signals_;
  SegmentLog log_;
  SharedLines shared_{log_.storage(), log_.extent().position};
  LogCursor head_cursor_ = new_cursor();
  LogCursor ahead_cursor_ = new_cursor();

  std::atomic<std::int64_t> room_bytes_ = 0;
  std::atomic<std::int64_t> room_lines_ = 0;
  std::atomic<std::size_t> segment_bytes_ = 0;

  mutable std::mutex mutex_;  // Guards all that follows. No lock that is held over I/O is taken under it.
  std::condition_variable append_ended_;
  bool appending_ = false;
  SpoolConfig spool_;
  FlushPolicy flush_;
  Account account_;
  LineClock line_clock_;
  Waiters waiters_;
  Fate unreported_loss_;  // If the last lines to leave were lost, the next flush is told so.
  QueueStats stats_;
  Instant disk_failed_at_;
  LineNumber batch_end_ = 0;  // Of the head's latest batch.
  LineNumber signal_at_ = 0;
  SpoolUsage usage_;
  HeadMarks marks_;

  std::vector<std::weak_ptr<Queue>> others_;
  LineNumber stored_elsewhere_before_ = 0;
  bool is_down_ = false;  // From a failure or a stall until the writer has caught up.
};

}  // namespace spillway
