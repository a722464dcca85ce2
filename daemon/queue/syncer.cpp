#include "queue/syncer.hpp"

#include <spdlog/spdlog.h>

#include "base/throttle.hpp"

namespace spillway {

void Syncer::set_interval(Millis interval) {
  const std::scoped_lock lock(mutex_);
  interval_ = interval;
}

void Syncer::note_change() {
  const std::scoped_lock lock(mutex_);
  if (due_) return;
  due_ = Clock::now() + interval_;
  wake_.notify_one();
}

void Syncer::after_sync(Callback callback) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(callback));
  wake_.notify_one();
}

void Syncer::run(SegmentLog& log, std::string_view name, const std::stop_token& stop) {
  Throttle complaints;
  const auto is_awaited = [&] { return !waiting_.empty(); };
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, stop, [&] { return due_ || is_awaited(); });
    if (due_) wake_.wait_until(lock, stop, Instant(*due_), is_awaited);
    if (stop.stop_requested() && !is_awaited()) return;
    due_.reset();
    const std::vector<Callback> served = std::exchange(waiting_, {});
    lock.unlock();

    std::string failure;
    try {
      log.sync();
    } catch (const std::system_error& error) {
      failure = error.what();
      if (complaints.allows()) spdlog::error("{}: {}; a power cut could lose lines", name, failure);
      note_change();
    }
    for (const Callback& callback : served) callback(failure);
  }
}

}  // namespace spillway
