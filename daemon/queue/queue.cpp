// Adding lines to a queue, and its account. Reading them is in queue_reading.cpp.

#include "queue/queue.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "queue/clock_steps_file.hpp"

namespace spillway {
namespace {

constexpr std::int64_t boundless = std::numeric_limits<std::int64_t>::max() / 2;
// Whoever was refused tries again sooner than this.
constexpr Millis disk_error_lifetime = 5s;

}  // namespace

Queue::Queue(const DatabaseConfig& config, std::unique_ptr<Storage> storage, Reporter& reporter,
             Clocks clocks)
    : name_(config.name),
      skips_(reporter, config.name),
      clocks_(std::move(clocks)),
      log_(std::move(storage)),
      account_(log_.extent().position),
      line_clock_(clocks_.wall(), clocks_.steady(), read_clock_steps(log_.storage()), account_.tail()) {
  stats_.lines_recovered = account_.pending();
  is_down_ = account_.pending() > 0;
  if (log_.position_was_lost()) {
    spdlog::warn("{}: the spool's position is lost; all that it holds is sent", name_);
  }
  configure(config);
  commit(account_.head());
  update_room(Lock(mutex_));
}

void Queue::configure(const DatabaseConfig& config) {
  Lock lock(mutex_);
  spool_ = config.spool;
  flush_ = config.flush;
  usage_.set_max_bytes(spool_.max_bytes);
  update_room(std::move(lock));
}

QueueStats Queue::stats() const {
  const Lock lock(mutex_);
  QueueStats stats = stats_;
  stats.lines_pending = account_.pending();
  stats.spool_max_bytes = usage_.capacity();
  stats.spool_full = is_full() || disk_is_failing();
  if (!disk_is_failing()) stats.spool_error.clear();
  stats.spool_bytes = pending_bytes();
  if (stats.lines_pending > 0) {
    const LineMark& head = marks_.of(account_.head());
    stats.oldest_pending_ms = line_clock_.age(head.line, head.arrival, clocks_.steady()).count();
  }
  return stats;
}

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

void Queue::save_clock() {
  Lock lock(mutex_);
  line_clock_.note_arrival(account_.tail(), clocks_.wall(), clocks_.steady());
  const std::vector<LineClock::Correction> corrections = line_clock_.corrections(account_.head());
  lock.unlock();
  save_clock_steps(log_.storage(), corrections);
}

// Brings the account up to date with the log's size, with what it has dropped, and with the disk.
void Queue::follow_log() {
  const Storage::Space space = log_.storage().space();
  const SegmentLog::Extent extent = log_.extent();
  const LineNumber dropped_before = extent.dropped_before;
  Lock lock(mutex_);
  usage_.measured(extent.bytes, space);
  if (dropped_before > marks_.after_drop.line) {
    lock.unlock();
    LogCursor cursor = new_cursor();
    const LineMark mark = find_mark(cursor, dropped_before);
    lock.lock();
    if (mark.line > marks_.after_drop.line) marks_.after_drop = mark;
  }
  count_dropped(account_.drop_before(dropped_before));
  lock.unlock();
  shared_.save();
}

void Queue::count_turned_away(const Skip& skip) {
  skips_.report(skip);
  const Lock lock(mutex_);
  stats_.lines_received += skip.lines;
  stats_.lines_skipped[skip.reason] += skip.lines;
}

Queue::Backlog Queue::backlog() const {
  const Lock lock(mutex_);
  return {account_.head(), account_.tail(), account_.pending(), is_urgent()};
}

bool Queue::is_overdue() const {
  const Millis age(stats().oldest_pending_ms);
  const Lock lock(mutex_);
  return is_due() || age > flush_.interval + flush_.jitter;
}

bool Queue::signal_at(LineNumber tail) {
  const Lock lock(mutex_);
  signal_at_ = tail;
  return account_.tail() < tail;
}

void Queue::settle(const Settlement& settlement, BatchLines* text) {
  std::uint64_t refused = 0;
  for (const Refusal& refusal : settlement.refusals) {
    refused += refusal.count();
    skips_.report({.reason = refusal.reason,
                   .lines = refusal.count(),
                   .exact = !refusal.unsure_count,
                   .detail = refusal.detail,
                   .sample = trim((*text)[refusal.lines.front()])});
  }
  Lock lock(mutex_);
  for (const Refusal& refusal : settlement.refusals) {
    stats_.lines_skipped[refusal.reason] += refusal.count();
    waiters_.lost(refusal.lines, {refusal.reason, refusal.status, refusal.detail});
    // A line that one server rejects is among its dead letters, and must not hold up senders for the sake of
    // another.
    if (refusal.reason != Reason::rejected) shared_.note_lost(refusal.lines);
  }
  const std::uint64_t settled = account_.settle_before(settlement.end);
  assert(settled >= refused);
  stats_.lines_delivered += settled - refused;
  unreported_loss_ = {};
  waiters_.settled_before(account_.head());
  if (settled > refused) shared_.note_stored(settlement.end);
  if (pending_bytes() < usage_.capacity() / 2) is_down_ = false;
  update_room(std::move(lock));
  tell_other_replicas();
}

void Queue::hold(LineRange lines) {
  const Lock lock(mutex_);
  account_.hold(lines);
}

void Queue::release(const LineSet& lines) {
  Lock lock(mutex_);
  count_dropped(account_.release(lines));
  update_room(std::move(lock));
}

void Queue::await_flush(Waiters::Callback callback) {
  const Lock lock(mutex_);
  const Fate loss = std::exchange(unreported_loss_, {});
  waiters_.add({account_.head(), account_.tail()}, Waiters::Until::first_failure, std::move(callback),
               account_.pending() == 0 ? loss : Fate{});
  waiters_.settled_before(account_.head());
}

void Queue::attempt_failed(LineNumber batch_end, const std::string& message) {
  Lock lock(mutex_);
  waiters_.attempt_failed(batch_end, message);
  lock.unlock();
  note_stall();
}

void Queue::count_dropped(const LineSet& lines) {
  count_lost(lines, Reason::expired,
             spool_.drop_oldest ? "dropped to make room, as spool.when_full says"
                                : "dropped to make room; another replica has stored them");
}

void Queue::count_lost(const LineSet& lines, Reason reason, std::string_view detail) {
  if (lines.empty()) return;
  stats_.lines_skipped[reason] += lines.size();
  shared_.note_lost(lines);
  unreported_loss_ = {reason, 0, std::string(detail)};
  waiters_.lost(lines, unreported_loss_);
  waiters_.settled_before(account_.head());
  skips_.report({.reason = reason, .lines = lines.size(), .detail = detail, .stretch = lines.front()});
}

void Queue::update_room(Lock lock) {
  const Room before = room();
  follow_other_replicas();
  const LineNumber droppable = spool_.drop_oldest ? 0 : droppable_before();
  const std::uint64_t behind_batch = account_.tail() - std::max({account_.head(), batch_end_, droppable});
  const auto droppable_bytes = static_cast<std::int64_t>(droppable > 0 ? log_.droppable_bytes(droppable) : 0);
  room_bytes_ = spool_.drop_oldest ? boundless : usage_.room(account_, marks_) + droppable_bytes;
  room_lines_ = spool_.on_disk ? boundless : static_cast<std::int64_t>(flush_.max_lines() - behind_batch);
  segment_bytes_ = SpoolConfig{.max_bytes = usage_.capacity()}.segment_bytes();
  const bool grew =
      (before.bytes <= 0 && room_bytes_ > before.bytes) || (before.lines <= 0 && room_lines_ > before.lines);
  lock.unlock();
  if (grew) signals_.room_was_made();
}

bool Queue::disk_is_failing() const {
  return !stats_.spool_error.empty() && clocks_.steady() - disk_failed_at_ < disk_error_lifetime;
}

bool Queue::is_due() const {
  return account_.pending() >= flush_.batch_size || is_urgent();
}

// Waiting for the timer would make a caller wait, block a sender or drop a line.
bool Queue::is_urgent() const {
  return !waiters_.empty() || usage_.log_bytes() >= usage_.capacity() / 2 || disk_is_failing();
}

}  // namespace spillway
