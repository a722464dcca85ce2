// Reading batches from a queue. No cursor keeps a file or a buffer between calls, since there may be
// thousands.

#include <spdlog/spdlog.h>

#include "queue/queue.hpp"

namespace spillway {
namespace {

struct ReleaseCursor {
  void operator()(LogCursor* cursor) const { cursor->release(); }
};
using CursorInUse = std::unique_ptr<LogCursor, ReleaseCursor>;

}  // namespace

// Holds lines while they are being read, and afterwards those that were read.
class Queue::Hold {
 public:
  Hold(Queue& queue, LineRange wanted) : queue_(queue), lines_(wanted) {
    const Lock lock(queue_.mutex_);
    lines_.first = std::clamp(queue_.account_.first_stored(), wanted.first, wanted.end);
    queue_.account_.hold(lines_);
  }
  Hold(const Hold&) = delete;
  ~Hold() {
    queue_.release(LineSet(lines_).without(kept_));
  }  // NOLINT(bugprone-exception-escape): only memory.

  LineRange lines() const { return lines_; }
  void keep(const BatchText& batch) { kept_ = LineSet({batch.first, batch.end}); }

 private:
  Queue& queue_;
  LineRange lines_;
  LineSet kept_;
};

LogCursor Queue::new_cursor() {
  return {log_.storage(), [this](LineNumber line) { return log_.segment_from(line); }};
}

void Queue::take(BatchText& batch, LineNumber end, const BatchLimits& limits) {
  const CursorInUse cursor(&head_cursor_);
  if (is_full()) follow_log();  // Another spool may have freed some of the disk.
  while (true) {
    Hold hold(*this, {0, end});
    const LineRange lines = hold.lines();
    if (const LineNumber fresh = first_fresh(*cursor, lines); fresh > lines.first) {
      step_over({lines.first, fresh}, Reason::expired);
      continue;
    }
    read_batch(*cursor, lines.first, lines.end, limits, batch);
    if (batch.first > lines.first) {
      step_over({lines.first, batch.first}, Reason::corrupt);
      continue;
    }
    hold.keep(batch);
    const Lock lock(mutex_);
    batch_end_ = batch.end;
    return;
  }
}

void Queue::take_ahead(BatchText& batch, LineRange lines, const BatchLimits& limits) {
  const CursorInUse cursor(&ahead_cursor_);
  Hold hold(*this, lines);
  read_batch(*cursor, first_fresh(*cursor, hold.lines()), lines.end, limits, batch);
  hold.keep(batch);
}

bool Queue::scan(LineRange lines, const std::function<void(std::string_view)>& visit) {
  LogCursor cursor = new_cursor();
  BatchText piece{.end = lines.first};
  while (piece.end < lines.end) {
    const LineNumber from = piece.end;
    read_batch(cursor, from, lines.end, {.max_lines = lines.size(), .max_bytes = 256_KiB}, piece);
    if (piece.first != from) return false;
    visit(piece.text.view());
  }
  return true;
}

void Queue::commit(LineNumber end) {
  const CursorInUse cursor(&head_cursor_);
  log_.commit(end);
  signals_.log_changed();
  const LineMark next = find_mark(*cursor, end);
  follow_log();
  const Lock lock(mutex_);
  marks_.oldest = next;
}

void Queue::note_packing() {
  for (LineMark* mark : {&marks_.oldest, &marks_.after_drop}) {
    Lock lock(mutex_);
    const LineNumber line = mark->line;
    lock.unlock();
    if (const auto segment = log_.segment_from(line); !segment || !segment->packed) continue;
    LogCursor cursor = new_cursor();
    const LineMark moved = find_mark(cursor, line);
    lock.lock();
    if (mark->line == line) *mark = moved;
  }
  follow_log();
  update_room(Lock(mutex_));
}

LineMark Queue::find_mark(LogCursor& cursor, LineNumber line) {
  LineMark mark{line, clocks_.wall(), log_.extent().bytes};
  try {
    if (const Record* record = cursor.seek(line)) mark = {line, record->header.arrival, record->offset};
  } catch (const std::system_error& error) {
    spdlog::debug("{}: {}", name_, error.what());  // Only two gauges depend on it, and take() will say so.
  }
  return mark;
}

// Stops at a gap too, which has its own reason.
LineNumber Queue::first_fresh(LogCursor& cursor, LineRange lines) {
  Lock lock(mutex_);
  const std::optional<Millis> max_age = spool_.max_age;
  if (!max_age) return lines.first;
  const LineClock clock = line_clock_;
  lock.unlock();

  const Instant now = clocks_.steady();
  for (LineNumber line = lines.first; line < lines.end;) {
    const Record* record = cursor.seek(line);
    if (record == nullptr || record->header.first > line) return line;
    if (clock.age(line, record->header.arrival, now) <= *max_age) return line;
    line = record->header.end();
  }
  return lines.end;
}

// The lines are held, and at the head.
void Queue::step_over(LineRange lines, Reason reason) {
  // Those that were dropped meanwhile are missing for a reason.
  const LineNumber first_kept = std::clamp(log_.extent().dropped_before, lines.first, lines.end);
  shared_.note_lost(LineSet(lines));  // The commit saves it.
  commit(lines.end);
  const Lock lock(mutex_);
  account_.settle_before(first_kept);
  count_dropped(LineSet({lines.first, first_kept}));
  account_.settle_before(lines.end);
  count_lost(LineSet({first_kept, lines.end}), reason,
             reason == Reason::expired ? "older than spool.max_age_ms" : "damaged or missing in the spool");
}

}  // namespace spillway
