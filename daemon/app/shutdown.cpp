#include "app/shutdown.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"

namespace spillway {
namespace {

// Reading what senders have sent and closing the spools takes a moment, even where no time is allowed to
// send.
constexpr Millis shortest_stop = 500ms;
constexpr Millis longest_reading = 1s;
constexpr Millis longest_closing = 400ms;
constexpr Millis time_for_the_log = 50ms;
constexpr Millis time_for_callers = 50ms;

Millis longest_shutdown(const std::vector<std::shared_ptr<Database>>& databases) {
  Millis longest{};
  for (const auto& database : databases) longest = std::max(longest, database->config()->shutdown);
  return longest;
}

}  // namespace

StopSchedule::StopSchedule(Instant began, Millis longest) {
  const Millis whole = std::max(longest, shortest_stop);
  reading_ends = began + std::min(longest_reading, whole / 2);
  process_ends = began + whole - time_for_the_log / 2;
  closing_ends = began + whole - time_for_the_log;
  all_sending_ends = closing_ends - std::min(longest_closing, whole / 5);
}

// Its time starts only now, so that reading for the sake of another database takes none of it.
Instant StopSchedule::sending_ends(Instant now, Millis own_shutdown) const {
  return std::min(now + own_shutdown, all_sending_ends);
}

Shutdown::Shutdown(Daemon daemon)
    : daemon_(std::move(daemon)),
      databases_(daemon_.registry.stop()),
      schedule_(Clock::now(), longest_shutdown(databases_)),
      poll_timer_(daemon_.threads.ingest, [this] { std::exchange(poll_, nullptr)(); }) {
  daemon_.listeners.stop(schedule_.reading_ends);
  wait_for([this] { return !daemon_.listeners.is_reading(); }, Instant::max(), [this] { flush(); });
}

void Shutdown::flush() {
  daemon_.listeners.letters().hurry();
  wait_for([this] { return stop_writers(); }, schedule_.all_sending_ends + time_for_callers / 2,
           [this] { store_the_rest(); });
}

// Each is stopped once its last lines are in its spool. True when all have finished.
bool Shutdown::stop_writers() {
  const Instant now = Clock::now();
  std::erase_if(not_stopped_, [&](const auto& database) {
    if (daemon_.appender.is_appending_to(*database) && now < schedule_.all_sending_ends) return false;
    database->stop(schedule_.sending_ends(now, database->config()->shutdown));
    return true;
  });
  return not_stopped_.empty() && std::ranges::all_of(databases_, &Database::is_finished);
}

// Sending may have made room on a disk that was full.
void Shutdown::store_the_rest() {
  daemon_.listeners.answer_callers();
  daemon_.stop_admin();
  daemon_.appender.retry_now();
  wait_for([this] { return !daemon_.appender.is_busy(); }, schedule_.closing_ends,
           [this] { close_databases(); });
}

void Shutdown::close_databases() {
  if (!daemon_.appender.report_lost_lines()) exit_code_ = 1;
  daemon_.appender.give_up_retrying();
  daemon_.threads.syncs.post([this] {
    daemon_.listener_totals.close();
    totals_are_closed_ = true;
  });
  for (const auto& database : databases_) {
    not_closed_.insert(database.get());
    daemon_.threads.syncs.post([this, database] {
      const bool lost_nothing = database->close();
      daemon_.threads.ingest.post([this, database, lost_nothing] {
        if (not_closed_.erase(database.get()) > 0 && !lost_nothing) exit_code_ = 1;
      });
    });
  }
  wait_for(
      [this] {
        return not_closed_.empty() && totals_are_closed_ && daemon_.tasks.is_idle() &&
               daemon_.listeners.letters().are_saved();
      },
      schedule_.closing_ends,
      [this] {
        report_unclosed();
        wait_for([this] { return !daemon_.listeners.has_callers() && daemon_.admin_has_ended(); },
                 std::min(Clock::now() + time_for_callers, schedule_.closing_ends),
                 [this] { daemon_.threads.ingest.stop(); });
      });
}

// What is in a spool's files outlives the process, synced or not.
void Shutdown::report_unclosed() {
  for (const Database* database : std::exchange(not_closed_, {})) {
    const std::uint64_t lines = database->stats().lines_pending;
    if (lines == 0) continue;
    const SpoolConfig spool = database->config()->spool;
    if (spool.on_disk && !spool.ephemeral) {
      spdlog::warn("{}: {} left in the spool, which could not be synced in time; a power cut could lose some",
                   database->name(), counted(lines, "line"));
    } else {
      spdlog::error("{}: lost {}: not delivered in time", database->name(), counted(lines, "line"));
      exit_code_ = 1;
    }
  }
}

void Shutdown::wait_for(std::function<bool()> condition, Instant deadline, std::function<void()> next_step) {
  if (condition() || Clock::now() >= deadline) return next_step();
  poll_ = [this, condition = std::move(condition), deadline, next_step = std::move(next_step)] {
    wait_for(condition, deadline, next_step);
  };
  poll_timer_.set(Clock::now() + 5ms);
}

}  // namespace spillway
