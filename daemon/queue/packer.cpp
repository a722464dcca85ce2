#include "queue/packer.hpp"

#include <spdlog/spdlog.h>

namespace spillway {
namespace {

// Long enough to see an answer from a server that gives one a second.
constexpr Millis time_between_looks = 2s;
// Lines that will be sent sooner are not worth writing twice.
constexpr Millis shortest_wait_to_pack = 10s;

}  // namespace

Packer::Traffic::Traffic(const QueueStats& stats)
    : received(stats.lines_received + stats.lines_replayed),
      sent(stats.lines_delivered + stats.lines_skipped[Reason::rejected] +
           stats.lines_skipped[Reason::retries_exhausted]),
      expired(stats.lines_skipped[Reason::expired]) {}

Packer::Packer(std::string name, std::shared_ptr<Queue> queue, Loop& loop, Executor& worker)
    : name_(std::move(name)), queue_(std::move(queue)), loop_(loop), worker_(worker) {}

void Packer::note_change() {
  const std::scoped_lock lock(mutex_);
  if (!at_last_look_ && queue_->log().can_pack(0)) look_later(queue_->stats());
  start_packing();
}

void Packer::look_later(const QueueStats& now) {
  at_last_look_.emplace(now);
  loop_.post_at(Clock::now() + time_between_looks, [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->look();
  });
}

void Packer::look() {
  const std::scoped_lock lock(mutex_);
  const QueueStats stats = queue_->stats();
  const Traffic now(stats);
  const Traffic before = *std::exchange(at_last_look_, std::nullopt);
  plan_.reset();
  if (!queue_->log().can_pack(0)) return;
  look_later(stats);

  // The rate says something only if lines have been waiting all that time. Those that a full spool drops stay
  // young.
  const bool have_waited =
      Millis(stats.oldest_pending_ms) >= time_between_looks || now.expired > before.expired;
  if (!have_waited || !queue_->is_overdue()) return;
  const std::uint64_t sent_soon = (now.sent - before.sent) * (shortest_wait_to_pack / time_between_looks);
  plan_ = {queue_->backlog().head + sent_soon,
           now.received > before.received ? SegmentLog::Input::flowing : SegmentLog::Input::paused};
  start_packing();
}

void Packer::start_packing() {
  if (is_packing_ || !plan_ || !queue_->log().can_pack(plan_->from, plan_->input)) return;
  is_packing_ = true;
  // A task for each segment, so that other spools get their turn.
  worker_.post([weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->pack_one();
  });
}

void Packer::pack_one() {
  std::unique_lock lock(mutex_);
  const std::optional<Plan> plan = plan_;
  lock.unlock();

  bool packed = false;
  std::string failure;
  try {
    packed = plan && queue_->log().pack_one(plan->from, plan->input);
  } catch (const std::system_error& error) {
    failure = error.what();
  }
  if (packed) queue_->note_packing();

  lock.lock();
  is_packing_ = false;
  if (packed) start_packing();
  if (failure.empty()) return;
  plan_.reset();  // Until the next look.
  if (complaints_.allows()) spdlog::warn("{}: {}; waiting lines stay uncompressed for now", name_, failure);
}

}  // namespace spillway
