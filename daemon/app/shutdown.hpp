#pragma once

#include "app/listener_totals.hpp"
#include "ingest/listener_set.hpp"

namespace spillway {

// When the steps of a stop must have ended.
struct StopSchedule {
  // `longest` is the largest shutdown_ms.
  StopSchedule(Instant began, Millis longest);

  // For a database that could begin its last flush only at `now`.
  Instant sending_ends(Instant now, Millis own_shutdown) const;

  Instant reading_ends;
  Instant all_sending_ends;
  Instant closing_ends;
  Instant process_ends;
};

// Carries out a stop on the ingest loop. No step waits beyond the schedule, whatever disks and servers do.
class Shutdown {
 public:
  // What it stops.
  struct Daemon {
    Threads& threads;
    SerialTasks& tasks;
    ListenerSet& listeners;
    Appender& appender;
    DatabaseRegistry& registry;
    ListenerTotals& listener_totals;
    std::function<void()> stop_admin;
    std::function<bool()> admin_has_ended;
  };

  // Begins at once, and ends by stopping the loop.
  explicit Shutdown(Daemon daemon);

  // Both are for when the loop has ended. The code is 1 if lines were lost.
  int exit_code() const { return exit_code_; }
  Instant deadline() const { return schedule_.process_ends; }

 private:
  using Databases = std::vector<std::shared_ptr<Database>>;

  // The steps, in their order.
  void flush();
  bool stop_writers();
  void store_the_rest();
  void close_databases();
  void report_unclosed();

  // Goes on with the next step once the condition holds, or at the deadline. It does not block the loop.
  void wait_for(std::function<bool()> condition, Instant deadline, std::function<void()> next_step);

  const Daemon daemon_;
  const Databases databases_;
  const StopSchedule schedule_;
  Databases not_stopped_ = databases_;
  std::set<const Database*> not_closed_;
  std::atomic<bool> totals_are_closed_ = false;
  int exit_code_ = 0;
  std::function<void()> poll_;
  Timer poll_timer_;
};

}  // namespace spillway
