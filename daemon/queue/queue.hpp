#pragma once

#include <atomic>
#include <condition_variable>

#include "config/config.hpp"
#include "ledger/reporter.hpp"
#include "queue/batch_lines.hpp"
#include "queue/refusal.hpp"
#include "queue/stats.hpp"
#include "queue/tally.hpp"
#include "queue/waiters.hpp"
#include "spool/batch.hpp"
#include "spool/segment_log.hpp"

namespace spillway {

// One database's spool with the account of its lines: each is delivered, pending or skipped, at every moment.
// No disk I/O happens under the lock that the counters need.
class Queue {
 public:
  struct Signals {
    std::function<void()> lines_need_attention = [] {};  // The first line, a full batch, or a waiting caller.
    std::function<void()> log_changed = [] {};
    std::function<void()> room_was_made = [] {};
  };

  Queue(const DatabaseConfig& config, std::unique_ptr<Storage> storage, Reporter& reporter, Signals signals);
  void configure(const DatabaseConfig& config);

  QueueStats stats(WallTime now) const;
  SegmentLog& log() { return log_; }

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

  // Adds lines, all or none. Waits for any other Append to end.
  class Append {
   public:
    enum class Origin { received, replayed };

    explicit Append(Queue& queue);
    Append(const Append&) = delete;
    ~Append();

    // Leaves the lines in `records`. If it throws std::system_error, this Append is of no more use.
    void write(RecordBuffer& records, WallTime now);
    // The callback is called on some thread, under a lock, and has the lines sent at once.
    void publish(Origin origin = Origin::received, Waiters::Callback on_fate = nullptr);

   private:
    Queue& queue_;
    std::uint64_t lines_ = 0;
    WallTime arrival_;
    bool published_ = false;
  };

  // Lines that came while the queue was full, from a sender that cannot be made to wait.
  void count_overflow(std::uint64_t lines, std::string_view sample);

  // ---- For the writer's thread.

  struct Backlog {
    LineNumber head = 0;
    LineNumber tail = 0;
    std::uint64_t lines = 0;
    bool urgent = false;
  };
  Backlog backlog() const;

  // Steps over what is too old or missing, then reads a batch of the lines before `to` and leases it.
  void take(BatchText& batch, LineNumber to, const BatchLimits& limits, WallTime now);
  // Leases again what is left of that batch, from `from`. False if some of it has expired.
  bool take_again(const BatchText& batch, LineNumber from, WallTime now);

  // First makes it last, with I/O; then counts it, without.
  void commit(LineNumber end);
  void settle(const Settlement& settlement, BatchLines& text);

  // Empty if it cannot be read.
  std::string newest_line();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void write_failed(const std::system_error& error);
  void published(std::uint64_t lines, WallTime arrival, Append::Origin origin, Waiters::Callback on_fate);
  void step_over(LineNumber end, Reason reason);
  void count_gap(Tally::Stretch stretch, Reason reason, std::string_view detail);
  void count_dropped(Tally::Stretch stretch);
  void update_room(Lock lock);
  bool is_urgent() const;
  LineNumber first_fresh(LineNumber from, LineNumber to, WallTime cutoff);

  const std::string name_;
  const Reporter::Channel skips_;
  const Signals signals_;
  SegmentLog log_;
  LogCursor cursor_;

  std::atomic<std::int64_t> room_bytes_ = 0;
  std::atomic<std::int64_t> room_lines_ = 0;
  std::atomic<std::size_t> segment_bytes_ = 0;
  std::atomic<std::uint64_t> drop_beyond_bytes_ = 0;  // 0 without drop_oldest.

  mutable std::mutex mutex_;
  std::condition_variable append_ended_;
  bool appending_ = false;
  SpoolConfig spool_;
  FlushPolicy flush_;
  Tally tally_;
  Waiters waiters_;
  QueueStats stats_;
  LineNumber batch_end_ = 0;
  LineNumber awaited_end_ = 0;
  std::uint64_t log_bytes_ = 0;
  std::uint64_t spent_bytes_ = 0;  // The part of log_bytes_ that lies before the head.
  WallTime oldest_arrival_;
};

}  // namespace spillway
