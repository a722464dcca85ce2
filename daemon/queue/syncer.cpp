#include "queue/syncer.hpp"

#include <spdlog/spdlog.h>

namespace spillway {
namespace {

// Requests that wait for a sync may bring hundreds a second.
constexpr Millis time_between_totals = 500ms;

}  // namespace

Syncer::Syncer(std::string name, Dependencies dependencies)
    : name_(std::move(name)),
      with_(std::move(dependencies)),
      schedule_(with_.queue->log().extent().position, Clock::now()) {}

void Syncer::set_interval(Millis interval) {
  const std::scoped_lock lock(mutex_);
  interval_ = interval;
}

void Syncer::note_change() {
  const std::scoped_lock lock(mutex_);
  note_position();
  follow_schedule();
}

void Syncer::after_sync(Callback callback) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(callback));
  start_sync();
}

void Syncer::note_position() {
  schedule_.note_position(with_.queue->log().extent().position, Clock::now());
}

void Syncer::follow_schedule() {
  const std::optional<Instant> due = schedule_.due(interval_);
  if (!due || is_syncing_) return;
  if (*due <= Clock::now()) return start_sync();
  if (!timers_.empty() && *timers_.begin() <= *due) return;
  timers_.insert(*due);
  with_.loop.post_at(*due, [weak = weak_from_this(), time = *due] {
    const auto self = weak.lock();
    if (!self) return;
    const std::scoped_lock lock(self->mutex_);
    self->timers_.erase(time);
    self->follow_schedule();
  });
}

void Syncer::start_sync() {
  if (!std::exchange(is_syncing_, true)) with_.worker.post([self = shared_from_this()] { self->sync(); });
}

void Syncer::sync() {
  // Taken first: a line that they count must not be sent and counted again after a crash.
  const Totals totals = with_.totals_of_this_run();
  std::unique_lock lock(mutex_);
  const std::vector<Callback> served = std::exchange(waiting_, {});
  note_position();
  schedule_.sync_started(Clock::now());
  lock.unlock();

  std::string failure;
  std::unique_lock disk_lock(disk_mutex_);
  try {
    if (!closed_) with_.queue->log().sync();
  } catch (const std::system_error& error) {
    failure = error.what();
    if (complaints_.allows()) spdlog::error("{}: {}; a power cut could lose lines", name_, failure);
  }
  disk_lock.unlock();
  for (const Callback& callback : served) callback(failure);
  if (failure.empty()) store_totals(totals);

  lock.lock();
  note_position();
  if (failure.empty()) {
    schedule_.sync_succeeded();
  } else {
    schedule_.sync_failed(Clock::now());
  }
  is_syncing_ = false;
  if (waiting_.empty()) return follow_schedule();
  start_sync();  // Going to the back of the workers' queue gives the other spools their turn.
}

void Syncer::store_totals(const Totals& totals) {
  const std::scoped_lock disk_lock(disk_mutex_);
  if (closed_ || Clock::now() < totals_due_) return;
  totals_due_ = Clock::now() + time_between_totals;
  try_to([&] { with_.totals_file->store(totals); });
}

void Syncer::close() {
  const Totals totals = with_.totals_of_this_run();
  const std::scoped_lock disk_lock(disk_mutex_);
  closed_ = true;
  with_.queue->log().close();
  with_.totals_file->close(totals);
}

}  // namespace spillway
