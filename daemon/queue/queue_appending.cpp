// Adding lines to a queue.

#include <spdlog/spdlog.h>

#include "queue/queue.hpp"

namespace spillway {

Queue::Append::Append(Queue& queue) : queue_(queue) {
  Lock lock(queue_.mutex_);
  queue_.append_ended_.wait(lock, [&] { return !queue_.appending_; });
  queue_.appending_ = true;
  arrival_ = queue_.clocks_.wall();
  steady_arrival_ = queue_.clocks_.steady();
}

Queue::Append::~Append() {
  if (!published_) queue_.log_.roll_back();
  const Lock lock(queue_.mutex_);
  queue_.appending_ = false;
  queue_.append_ended_.notify_one();
}

void Queue::Append::write(RecordBuffer& records) {
  try {
    queue_.log_.write(records, arrival_, queue_.segment_bytes_);
  } catch (const std::system_error& error) {
    queue_.write_failed(error);
    throw;
  }
  lines_ += records.lines();
}

void Queue::Append::publish(Origin origin, Waiters::Callback on_fate) {
  published_ = true;
  if (!is_shared_) queue_.shared_.end_stretch();
  queue_.shared_.save();
  const SegmentLog::Extent before = queue_.log_.extent();
  queue_.log_.publish();
  queue_.published({before.position.tail, arrival_, before.bytes}, lines_, steady_arrival_, origin,
                   std::move(on_fate));
}

void Queue::write_failed(const std::system_error& error) {
  log_.roll_back();
  log_.trim(0);  // What fills the disk may be this spool's own delivered lines.
  Lock lock(mutex_);
  const bool is_news = !disk_is_failing();
  stats_.spool_error = error.what();
  disk_failed_at_ = clocks_.steady();
  const LineNumber droppable = error.code() == std::errc::no_space_on_device ? droppable_before() : 0;
  lock.unlock();
  if (is_news) {
    spdlog::error("{}: {}. Input waits or is refused until the disk takes it again", name_, error.what());
  }
  if (droppable > 0) log_.drop_oldest(log_.extent().bytes * 7 / 8, droppable);
  follow_log();
  update_room(Lock(mutex_));
  signals_.lines_need_attention();
}

void Queue::published(const LineMark& first, std::uint64_t lines, Instant arrival, Append::Origin origin,
                      Waiters::Callback on_fate) {
  const std::uint64_t log_bytes = log_.extent().bytes;
  Lock lock(mutex_);
  assert(first.line == account_.tail());
  const bool was_empty = account_.pending() == 0;
  const bool was_due = is_due();
  if (was_empty) marks_.oldest = first;
  const bool clock_was_stepped = line_clock_.note_arrival(first.line, first.arrival, arrival);
  (origin == Append::Origin::received ? stats_.lines_received : stats_.lines_replayed) += lines;
  account_.append(lines);
  if (on_fate) waiters_.add({first.line, account_.tail()}, Waiters::Until::settled, std::move(on_fate));
  const bool disk_is_back = !std::exchange(stats_.spool_error, {}).empty();
  const LineNumber droppable = droppable_before();
  const bool may_drop = droppable > 0;
  // A look at the disk for each small append would cost as much as the append.
  const bool has_grown = log_bytes / 32_KiB != usage_.log_bytes() / 32_KiB;
  usage_.grew_to(log_bytes);
  const bool is_news =
      was_empty || is_due() != was_due || (first.line < signal_at_ && signal_at_ <= account_.tail());
  const std::uint64_t capacity = usage_.capacity();
  lock.unlock();

  if (clock_was_stepped) save_clock();
  if (may_drop) log_.drop_oldest(capacity, droppable);
  if (has_grown || may_drop) follow_log();
  update_room(Lock(mutex_));
  if (disk_is_back) spdlog::info("{}: the spool can be written again", name_);
  if (is_news) signals_.lines_need_attention();
  signals_.log_changed();
}

}  // namespace spillway
