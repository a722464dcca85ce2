#include "queue/queue.hpp"

#include <spdlog/spdlog.h>

namespace spillway {
namespace {

constexpr std::int64_t boundless = std::numeric_limits<std::int64_t>::max() / 2;
constexpr std::size_t max_awaited_writes = 16384;

}  // namespace

Queue::Queue(const DatabaseConfig& config, std::unique_ptr<Storage> storage, Reporter& reporter,
             Signals signals)
    : name_(config.name),
      skips_(reporter, config.name),
      signals_(std::move(signals)),
      log_(std::move(storage)),
      cursor_(log_.storage(), [this](LineNumber line) { return log_.segment_from(line); }),
      tally_(log_.extent().position) {
  stats_.lines_recovered = tally_.pending();
  if (log_.position_was_lost()) {
    spdlog::warn("{}: the spool's position is lost; all that it holds is sent", name_);
  }
  commit(tally_.head());
  configure(config);
}

void Queue::configure(const DatabaseConfig& config) {
  Lock lock(mutex_);
  spool_ = config.spool;
  flush_ = config.flush;
  segment_bytes_ = spool_.segment_bytes();
  drop_beyond_bytes_ = spool_.drop_oldest ? spool_.max_bytes : 0;
  update_room(std::move(lock));
}

QueueStats Queue::stats(WallTime now) const {
  const Lock lock(mutex_);
  QueueStats stats = stats_;
  stats.lines_pending = tally_.pending();
  stats.spool_max_bytes = spool_.max_bytes;
  stats.spool_full = is_full() || !stats.spool_error.empty();
  if (stats.lines_pending > 0) {
    stats.spool_bytes = log_bytes_ - std::min(log_bytes_, spent_bytes_);
    stats.oldest_pending_ms = std::max<std::int64_t>(in_ms(now - oldest_arrival_), 0);
  }
  return stats;
}

Queue::Append::Append(Queue& queue) : queue_(queue) {
  Lock lock(queue_.mutex_);
  queue_.append_ended_.wait(lock, [&] { return !queue_.appending_; });
  queue_.appending_ = true;
}

Queue::Append::~Append() {
  if (!published_) queue_.log_.roll_back();
  const Lock lock(queue_.mutex_);
  queue_.appending_ = false;
  queue_.append_ended_.notify_one();
}

void Queue::Append::write(RecordBuffer& records, WallTime now) {
  try {
    queue_.log_.write(records, now, queue_.segment_bytes_);
  } catch (const std::system_error& error) {
    queue_.write_failed(error);
    throw;
  }
  lines_ += records.lines();
  arrival_ = now;
}

void Queue::Append::publish(Origin origin, Waiters::Callback on_fate) {
  published_ = true;
  queue_.published(lines_, arrival_, origin, std::move(on_fate));
}

void Queue::write_failed(const std::system_error& error) {
  log_.roll_back();
  log_.trim(0);  // What fills the disk may be this spool's own delivered lines.
  Lock lock(mutex_);
  const bool is_news = std::exchange(stats_.spool_error, error.what()).empty();
  const bool make_room = spool_.drop_oldest && error.code() == std::errc::no_space_on_device;
  lock.unlock();
  if (is_news) {
    spdlog::error("{}: {}. Input waits or is refused until the disk takes it again", name_, error.what());
  }
  if (make_room) log_.drop_oldest(log_.extent().bytes * 7 / 8);

  const SegmentLog::Extent extent = log_.extent();
  lock.lock();
  log_bytes_ = extent.bytes;
  count_dropped(tally_.drop_before(extent.dropped_before));
  update_room(std::move(lock));
  signals_.lines_need_attention();
}

void Queue::published(std::uint64_t lines, WallTime arrival, Append::Origin origin,
                      Waiters::Callback on_fate) {
  const std::uint64_t bytes_before = log_.extent().bytes;
  log_.publish();
  if (const std::uint64_t cap = drop_beyond_bytes_) log_.drop_oldest(cap);
  const SegmentLog::Extent extent = log_.extent();

  Lock lock(mutex_);
  const std::uint64_t waited = tally_.pending();
  const bool was_due = waited >= flush_.batch_size || is_urgent();
  if (waited == 0) {
    oldest_arrival_ = arrival;
    spent_bytes_ = bytes_before;
  }
  (origin == Append::Origin::received ? stats_.lines_received : stats_.lines_replayed) += lines;
  tally_.append(lines);
  if (on_fate) {
    awaited_end_ = tally_.tail();
    waiters_.await(awaited_end_ - lines, awaited_end_, std::move(on_fate));
    waiters_.forget_all_but(max_awaited_writes);
  }
  log_bytes_ = extent.bytes;
  count_dropped(tally_.drop_before(extent.dropped_before));
  const bool disk_is_back = !std::exchange(stats_.spool_error, {}).empty();
  const bool is_due = tally_.pending() >= flush_.batch_size || is_urgent();
  update_room(std::move(lock));

  if (disk_is_back) spdlog::info("{}: the spool can be written again", name_);
  if (waited == 0 || is_due != was_due) signals_.lines_need_attention();
  signals_.log_changed();
}

void Queue::count_overflow(std::uint64_t lines, std::string_view sample) {
  skips_.report({.reason = Reason::buffer_full,
                 .lines = lines,
                 .detail = "the queue is full, and the sender cannot be made to wait",
                 .sample = sample});
  const Lock lock(mutex_);
  stats_.lines_received += lines;
  stats_.lines_skipped[Reason::buffer_full] += lines;
}

Queue::Backlog Queue::backlog() const {
  const Lock lock(mutex_);
  return {tally_.head(), tally_.tail(), tally_.pending(), is_urgent()};
}

void Queue::take(BatchText& batch, LineNumber to, const BatchLimits& limits, WallTime now) {
  while (true) {
    Lock lock(mutex_);
    const LineNumber head = tally_.head();
    to = std::clamp(to, head, tally_.tail());
    count_dropped(tally_.lease(to));
    const std::optional<Millis> max_age = spool_.max_age;
    lock.unlock();

    const LineNumber fresh = max_age ? first_fresh(head, to, now - *max_age) : head;
    if (fresh > head) {
      step_over(fresh, Reason::expired);
      continue;
    }
    read_batch(cursor_, head, to, limits, batch);
    if (batch.first == head) break;
    step_over(batch.first, Reason::corrupt);
  }
  Lock lock(mutex_);
  batch_end_ = batch.end;
  count_dropped(tally_.lease(batch.end));
  update_room(std::move(lock));
}

// Stops at a gap too, which has its own reason.
LineNumber Queue::first_fresh(LineNumber from, LineNumber to, WallTime cutoff) {
  while (from < to) {
    const Record* record = cursor_.seek(from);
    if (record == nullptr || record->header.first > from || record->header.arrival >= cutoff) return from;
    from = record->header.end();
  }
  return to;
}

bool Queue::take_again(const BatchText& batch, LineNumber from, WallTime now) {
  const Lock lock(mutex_);
  if (tally_.head() != from || (spool_.max_age && now - oldest_arrival_ > *spool_.max_age)) return false;
  count_dropped(tally_.lease(batch.end));
  return true;
}

void Queue::step_over(LineNumber end, Reason reason) {
  const LineNumber dropped_before = log_.extent().dropped_before;
  commit(end);
  Lock lock(mutex_);
  count_dropped(tally_.lease(tally_.head()));
  count_dropped(tally_.drop_before(dropped_before));  // These are missing for a reason.
  if (end > tally_.head()) {
    count_gap({tally_.head(), end - tally_.head()}, reason,
              reason == Reason::expired ? "older than spool.max_age_ms" : "damaged or missing in the spool");
    count_dropped(tally_.settle(end));
  }
  update_room(std::move(lock));
}

void Queue::commit(LineNumber end) {
  log_.commit(end);
  signals_.log_changed();
  const std::uint64_t bytes = log_.extent().bytes;
  std::uint64_t spent = bytes;
  WallTime arrival = WallClock::now();
  try {
    if (const Record* next = cursor_.seek(end)) {
      std::tie(spent, arrival) = std::pair(next->offset, next->header.arrival);
    }
  } catch (const std::system_error& error) {
    spdlog::debug("{}: {}", name_, error.what());  // Only two gauges depend on it, and take() will say so.
  }
  const std::uint64_t bytes_now = log_.extent().bytes;
  const Lock lock(mutex_);
  log_bytes_ = bytes_now;
  spent_bytes_ = spent;
  oldest_arrival_ = arrival;
}

std::string Queue::newest_line() {
  const LineNumber tail = backlog().tail;
  LogCursor cursor(log_.storage(), [this](LineNumber line) { return log_.segment_from(line); });
  BatchText batch;
  read_batch(cursor, tail - 1, tail, {.max_lines = 1}, batch);
  return std::string(batch.text.view());
}

void Queue::settle(const Settlement& settlement, BatchLines& text) {
  for (const Refusal& refusal : settlement.refusals) {
    skips_.report({.reason = refusal.reason,
                   .lines = refusal.count(),
                   .exact = !refusal.unsure_count,
                   .detail = refusal.detail,
                   .sample = trim(text[refusal.lines.front()])});
  }
  Lock lock(mutex_);
  std::uint64_t refused = 0;
  for (const Refusal& refusal : settlement.refusals) {
    refused += refusal.count();
    stats_.lines_skipped[refusal.reason] += refusal.count();
    for (const LineRange run : refusal.lines.runs()) {
      waiters_.lost(run.first, run.end, {refusal.reason, refusal.status, refusal.detail});
    }
  }
  const LineNumber end = std::max(settlement.end, tally_.head());
  stats_.lines_delivered += end - tally_.head() - refused;
  count_dropped(tally_.settle(end));
  update_room(std::move(lock));
}

void Queue::count_dropped(Tally::Stretch stretch) {
  count_gap(stretch, Reason::expired, "dropped to make room, as spool.when_full says");
  waiters_.settled_before(tally_.head());
}

void Queue::count_gap(Tally::Stretch stretch, Reason reason, std::string_view detail) {
  if (stretch.lines == 0) return;
  stats_.lines_skipped[reason] += stretch.lines;
  waiters_.lost(stretch.first, stretch.first + stretch.lines, {reason, 0, std::string(detail)});
  skips_.report({.reason = reason, .lines = stretch.lines, .detail = detail, .stretch = stretch.first});
}

void Queue::update_room(Lock lock) {
  const Room before = room();
  const std::uint64_t used = tally_.pending() > 0 ? log_bytes_ : 0;
  const std::uint64_t behind_batch = tally_.tail() - std::max(tally_.head(), batch_end_);
  room_bytes_ = spool_.drop_oldest ? boundless : static_cast<std::int64_t>(spool_.max_bytes - used);
  room_lines_ = spool_.on_disk ? boundless : static_cast<std::int64_t>(flush_.max_lines() - behind_batch);
  const bool grew =
      (before.bytes <= 0 && room_bytes_ > before.bytes) || (before.lines <= 0 && room_lines_ > before.lines);
  lock.unlock();
  if (grew) signals_.room_was_made();
}

// Waiting for the timer would make a caller wait, block a sender or drop a line.
bool Queue::is_urgent() const {
  return tally_.head() < awaited_end_ || log_bytes_ >= spool_.max_bytes / 2 || !stats_.spool_error.empty();
}

}  // namespace spillway
