#include "writer/lanes.hpp"

namespace spillway {
namespace {

using Lane = Batch::Lane;

// Fresh lines wait this long for their turn, and then go beside the others.
constexpr Millis longest_fresh_wait = 3s;
// While the head is stuck, this many batches may be sent ahead of it for each request that may be in flight.
constexpr std::size_t max_lead = 4;

std::uint64_t unclaimed_lines(const Lanes::View& view) {
  return view.backlog.lines - std::min(view.backlog.lines, view.batches.line_count());
}

}  // namespace

void Lanes::configure(const DatabaseConfig& config) {
  const auto most = static_cast<unsigned>(config.max_in_flight);
  if (most != concurrency_.most()) concurrency_ = Concurrency(most);
  fresh_interval_ = config.flush.interval;
}

std::variant<Lanes::Choice, Lanes::Wait> Lanes::choose(const View& view, Head head) {
  if (view.backlog.lines == 0) fresh_.close();
  const bool has_room = in_flight_ < concurrency_.limit();
  const bool may_send_ahead = concurrency_.most() > 1 && (head != Head::failing || link_is_slow_);
  // The head and the fresh lines take turns, so that the backlog drains however many lines come.
  const bool is_heads_turn = head == Head::due && last_loaded_ == Lane::fresh;

  Wait wait;
  if (may_send_ahead && !is_heads_turn) {
    const auto fresh = choose_fresh(view);
    if (std::holds_alternative<Choice>(fresh)) return fresh;
    wait = std::get<Wait>(fresh);
  }
  if (head == Head::due && has_room) return Choice{};
  if (head != Head::busy || !may_send_ahead || !has_room) return wait;

  auto backlog = choose_backlog(view);
  if (auto* more = std::get_if<Wait>(&backlog)) *more = {wait.time, std::min(wait.tail, more->tail)};
  return backlog;
}

std::variant<Lanes::Choice, Lanes::Wait> Lanes::choose_fresh(const View& view) {
  const LineNumber tail = view.backlog.tail;
  // What one request can carry is no backlog, however slow the server is.
  const bool is_behind = fresh_.is_open() || link_is_slow_ || unclaimed_lines(view) >= view.full_batch_lines;
  if (!is_behind || !fresh_.update(view.backlog.lines - view.batches.stored_line_count())) return Wait{};

  const LineRange lines = fresh_.lines({std::max(view.batches.end(), view.backlog.head + 1), tail});
  if (lines.empty()) return Wait{.tail = tail + 1};
  const unsigned limit = concurrency_.limit();
  const bool is_full = lines.size() >= view.full_batch_lines;
  if (fresh_in_flight_ >= (is_full ? std::max(limit / 2, 1U) : 1) || in_flight_ >= concurrency_.most()) {
    return Wait{};
  }

  Instant due = is_full ? view.now : fresh_.last_loaded() + fresh_interval_;
  if (in_flight_ >= limit) due = std::max(due, others_sent_at_ + longest_fresh_wait);
  if (due <= view.now) return Choice{Lane::fresh, lines};
  return Wait{due, is_full ? Wait().tail : lines.first + view.full_batch_lines};
}

std::variant<Lanes::Choice, Lanes::Wait> Lanes::choose_backlog(const View& view) const {
  const auto [gap, lead] =
      view.batches.first_gap(std::max(backlog_next_, view.backlog.head), view.backlog.tail);
  if (lead > max_lead * concurrency_.limit()) return Wait{};
  // Less than a full batch at the end of the queue means that the writer is keeping up.
  if (gap.end == view.backlog.tail && gap.size() < view.full_batch_lines) {
    return Wait{.tail = gap.first + view.full_batch_lines};
  }
  return Choice{Lane::backlog, gap};
}

void Lanes::loaded(Lane lane, LineRange lines, Instant now) {
  last_loaded_ = lane;
  if (lane == Lane::fresh) fresh_.loaded(lines.end, now);
  if (lane == Lane::backlog) backlog_next_ = lines.end;
}

void Lanes::sent(Batch& batch, Instant now) {
  batch.in_flight_when_sent = ++in_flight_;
  if (in_flight_ >= concurrency_.limit()) last_full_at_ = now;
  if (batch.lane == Lane::fresh) {
    ++fresh_in_flight_;
  } else {
    others_sent_at_ = now;
  }
}

// Buffers along the way make a link look faster than it is, and fresh lines have to share it.
void Lanes::uploading(double lines_per_second) {
  link_is_slow_ = true;
  fresh_.measured(lines_per_second / 4);
}

void Lanes::answered(const Batch& batch, Outcome outcome, std::uint64_t lines, const View& view) {
  // The requests that were in flight beside it may have been answered a moment earlier, and still count.
  const unsigned in_flight_with_it =
      std::max(in_flight_--, last_full_at_ >= batch.sent_at ? concurrency_.limit() : 1);
  if (batch.lane == Lane::fresh) {
    --fresh_in_flight_;
  } else {
    link_is_slow_ = false;
  }

  const std::chrono::duration<double> took = std::max<Clock::duration>(view.now - batch.sent_at, 1us);
  const bool was_processed = outcome == Outcome::written || outcome == Outcome::refused;
  const bool is_full = lines >= view.full_batch_lines / 2;
  if (was_processed && is_full) {
    fresh_.measured(concurrency_.limit() * static_cast<double>(lines) / took.count());
  }
  if (!was_processed && in_flight_ == 0) fresh_.server_failed(view.backlog.tail);

  if (outcome != Outcome::written) {
    concurrency_.failed(batch.sent_at, view.now, in_flight_with_it);
    if (outcome == Outcome::overloaded) backlog_next_ = std::min(backlog_next_, batch.lines.first);
  } else if (is_full && unclaimed_lines(view) >= view.full_batch_lines) {
    concurrency_.written(batch.in_flight_when_sent, view.now - batch.sent_at, batch.request_bytes);
  }
}

}  // namespace spillway
