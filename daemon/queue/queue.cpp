// A queue's account and its room. The files beside this one append, read and purge lines, and follow
// replicas.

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
  skips_.report({.reason = reason, .lines = lines.size(), .detail = detail, .discriminator = lines.front()});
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
