#include "queue/syncer.hpp"

#include <spdlog/spdlog.h>

namespace spillway {

Syncer::Syncer(std::string name, std::shared_ptr<Queue> queue, Loop& loop, Executor& worker)
    : name_(std::move(name)), queue_(std::move(queue)), loop_(loop), worker_(worker) {}

void Syncer::set_interval(Millis interval) {
  const std::scoped_lock lock(mutex_);
  interval_ = interval;
}

void Syncer::note_change() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(timer_is_set_, true)) return;
  loop_.post_at(Clock::now() + interval_, [weak = weak_from_this()] {
    const auto self = weak.lock();
    if (!self) return;
    std::unique_lock timer_lock(self->mutex_);
    self->timer_is_set_ = false;
    timer_lock.unlock();
    self->after_sync([](const std::string& /*error*/) {});
  });
}

void Syncer::after_sync(Callback callback) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(callback));
  if (!std::exchange(is_syncing_, true)) worker_.post([self = shared_from_this()] { self->sync(); });
}

void Syncer::sync() {
  std::unique_lock lock(mutex_);
  const std::vector<Callback> served = std::exchange(waiting_, {});
  lock.unlock();

  std::string failure;
  std::unique_lock disk_lock(disk_mutex_);
  try {
    if (!closed_) queue_->log().sync();
  } catch (const std::system_error& error) {
    failure = error.what();
    if (complaints_.allows()) spdlog::error("{}: {}; a power cut could lose lines", name_, failure);
    note_change();
  }
  disk_lock.unlock();
  for (const Callback& callback : served) callback(failure);

  // Going to the back of the workers' queue gives the other spools their turn.
  lock.lock();
  is_syncing_ = !waiting_.empty();
  if (is_syncing_) worker_.post([self = shared_from_this()] { self->sync(); });
}

void Syncer::close() {
  const std::scoped_lock disk_lock(disk_mutex_);
  queue_->log().close();
  closed_ = true;
}

}  // namespace spillway
