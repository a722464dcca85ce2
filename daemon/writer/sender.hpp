#pragma once

#include "base/throttle.hpp"
#include "net/executor.hpp"
#include "spool/dead_letters.hpp"
#include "upstream/upstream.hpp"
#include "writer/batch_writer.hpp"
#include "writer/buffer_pool.hpp"

namespace spillway {

// Carries out what one BatchWriter asks for. It lives on the sender loop and must be destroyed there, but any
// thread may call it.
class Sender : public std::enable_shared_from_this<Sender> {
 public:
  using Settings = BatchWriter::Settings;

  struct Dependencies {
    std::shared_ptr<Queue> queue;
    std::shared_ptr<DeadLetters> dead_letters;
    std::shared_ptr<BufferPool> buffers;
    Executor& loop;
    Executor& spool_worker;  // For a queue in memory, one that never waits for the disk.
    Executor& disk_worker;
    std::function<std::shared_ptr<Upstream>(const ConnectionConfig&)> find_server;
    // Calls back on the loop at that time, instead of at the one that was set before.
    std::function<void(Instant, std::function<void()>)> set_alarm;
    Clocks clocks;
  };

  // It sends nothing until it is configured.
  Sender(Settings config, Dependencies dependencies, Random random,
         std::span<const SentAhead> sent_ahead = {});

  void configure(Settings config);
  // Sends nothing until it is configured again.
  void pause();
  // The queue has lines that need attention. Only for the loop.
  void look_at_queue();
  // Sends what waits now. The callback is called on some thread, under a lock.
  void flush(Waiters::Callback callback);
  // Drops what waits now. The callback is called on the loop, under a lock.
  using PurgeCallback = std::function<void(PurgeResult)>;
  void purge(PurgeCallback callback);
  // What purge() would drop.
  PurgeResult preview_purge() const;
  // Tries what is left, until the deadline at most.
  void stop(Instant deadline);

  bool is_finished() const { return finished_; }
  DatabaseStats stats() const;
  std::vector<SentAhead> sent_ahead() const;

 private:
  // Tells the writer of an event, and then does what it asks for until it has to wait.
  void handle(const std::function<void()>& event);
  void post(std::function<void(Sender&)> event);
  BatchWriter::Situation situation() const;

  // Each returns whether to ask for another action.
  bool perform(const action::GetBuffer& need);
  bool perform(const action::Load& load);
  bool perform(const action::ReadFootprint& request);
  bool perform(const action::ReadControl& control);
  bool perform(const action::Settle& settle);
  bool perform(const action::Discard& discard);
  bool perform(const action::Post& post);
  bool perform(const action::Release& release);
  bool perform(const action::ReportFailure& report);
  bool perform(const action::Wait& wait);
  bool perform(const action::Finish& finish);

  // `done` is an event, and gets the failure if `work` threw.
  void on_worker(Executor& worker, std::function<void()> work, std::function<void(const Answer*)> done);
  void answered(LineNumber batch, Instant sent_at, const Answer& answer);
  void wake_at(Instant time);
  void alarm_rang();

  const Dependencies with_;
  std::atomic<bool> finished_ = false;

  // The loop's own.
  std::shared_ptr<Upstream> server_;
  std::map<LineNumber, Upstream::Cancel> requests_;
  std::shared_ptr<std::function<void()>> on_return_;  // See Upload. It belongs to the latest request.
  std::shared_ptr<BufferPool::Buffer> buffer_;
  bool awaits_buffer_ = false;
  bool awaits_worker_ = false;
  Instant alarm_ = Instant::max();
  Instant idle_at_ = Instant::max();  // If no job has started by then, spare buffers and files are freed.
  PurgeCallback on_purged_;
  Throttle complaints_;
  std::optional<WriterState> complained_of_;

  // Held by the loop for each event, and never over I/O, so that stats() sees the counters of the writer and
  // those of the queue change together. The queue's lock is taken under it.
  mutable std::mutex mutex_;
  BatchWriter writer_;
  RequestStats request_stats_;
};

}  // namespace spillway
