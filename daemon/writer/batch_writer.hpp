#pragma once

#include "base/throttle.hpp"
#include "queue/queue.hpp"
#include "spool/dead_letters.hpp"
#include "upstream/upstream.hpp"
#include "writer/delivery.hpp"
#include "writer/schedule.hpp"
#include "writer/stats.hpp"

namespace spillway {

struct FlushResult {
  // `blocked`: an older batch failed, so some of the lines have not been tried.
  enum class Kind { flushed, failed, blocked };
  Kind kind = Kind::flushed;
  std::string message;
};

// Moves one database's lines from its queue to its server. It has no thread and no clock of its own: one
// thread calls next(), attempt() and rest(), and any thread may call the rest.
class BatchWriter {
 public:
  using Settings = std::shared_ptr<const DatabaseConfig>;

  struct Surroundings {
    Queue& queue;
    Upstream& upstream;
    DeadLetters& dead_letters;
    std::function<Instant()> now = Clock::now;
    std::function<WallTime()> wall_now = WallClock::now;
  };

  BatchWriter(Settings config, Surroundings surroundings, Random random);

  Action next();
  // After Send. Blocks until the batch has ended or must wait.
  void attempt();
  // Frees what only a busy writer needs.
  void rest();

  void configure(Settings config);
  Settings config() const;
  void set_paused(bool paused);
  // The callback is called on some thread, under a lock.
  void flush(std::function<void(const FlushResult&)> callback);
  void stop(Instant deadline);
  DatabaseStats stats() const;

 private:
  struct Flush {
    LineNumber end = 0;
    FlushResult result;
    std::function<void(const FlushResult&)> callback;
  };

  // How an attempt came out.
  struct Ending {
    Delivery::Step step = Delivery::Step::done;
    std::optional<Answer> failure;  // The last.
    Schedule::Cost cost = Schedule::Cost::free;
  };

  bool lease_batch(const DatabaseConfig& config);
  Ending send_batch(const DatabaseConfig& config);
  void keep_dead_letters(std::span<const Refusal> refusals, const DatabaseConfig& config);
  void record(const Ending& ending, const Settlement& progress);
  void answer_flushes(const Ending& ending, const Settlement& progress);
  void tell(const Ending& ending, WriterState before, const DatabaseConfig& config);

  Surroundings with_;

  // The writing thread's own.
  BatchText batch_;
  BatchLines lines_{batch_};
  std::optional<Delivery> delivery_;
  ServerKnowledge server_;
  std::size_t settled_lines_ = 0;  // Of batch_.
  struct Totals {
    std::uint64_t lines = 0;
    std::uint64_t bytes = 0;
    bool flawless = true;
  };
  std::optional<Totals> totals_;  // Of the batch under way, which may be read from the spool more than once.
  Throttle complaints_;
  bool complained_ = false;

  mutable std::mutex mutex_;
  Settings config_;
  Schedule schedule_;
  WriterStats stats_;
  std::vector<Flush> flushes_;
  bool paused_ = false;
  bool finished_ = false;
  std::optional<Instant> deadline_;
};

}  // namespace spillway
