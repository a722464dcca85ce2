#pragma once

#include <random>
#include <variant>

#include "config/config.hpp"

namespace spillway {

using Random = std::minstd_rand;

// Of retry `retry`, counted from 1.
Millis retry_delay(const FlushPolicy& policy, std::uint64_t retry, Random& random);

// Decides when a database's next attempt is due. It has no clock, lock or I/O.
class Schedule {
 public:
  struct Send {};
  struct WaitUntil {
    Instant time;
  };
  struct Idle {};
  struct Finished {};
  using Verdict = std::variant<Send, WaitUntil, Idle, Finished>;

  struct Waiting {
    std::uint64_t lines = 0;
    bool urgent = false;  // Someone waits for them, or for their room.
  };

  Schedule(const FlushPolicy& policy, Instant now, Random random);
  void set_policy(const FlushPolicy& policy, Instant now);

  // Ask only between attempts. After Send, call batch_ended() or attempt_failed().
  Verdict next(Instant now, Waiting waiting);

  void batch_ended();
  // Some of its lines are settled, so the delays start again.
  void made_progress() { failures_ = 0; }
  // An attempt that is held back by a misconfiguration uses up no retry.
  enum class Cost { one_retry, free };
  void attempt_failed(Instant now, Millis retry_after, Cost cost);

  bool is_retrying() const { return failures_ > 0; }
  bool has_retry_left() const { return !policy_.max_retries || retries_used_ < *policy_.max_retries; }
  void cut_delay_short() { retry_at_ = Instant::min(); }

  // From now on everything is urgent, and the first failure is the last unless `persist` is set.
  void stop(Instant deadline, bool persist);

 private:
  struct Stop {
    Instant deadline;
    bool persist = false;
    bool tried = false;
    bool failed = false;
  };

  Verdict next_while_stopping(Instant now, Waiting waiting);
  void restart_timer(Instant from);

  FlushPolicy policy_;
  Random random_;
  Instant timer_;
  bool idle_ = false;
  std::uint64_t failures_ = 0;
  std::uint64_t retries_used_ = 0;
  Instant retry_at_;
  std::optional<Stop> stop_;
};

}  // namespace spillway
