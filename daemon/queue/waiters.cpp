#include "queue/waiters.hpp"

#include <algorithm>

namespace spillway {
namespace {

// Senders give up in time, but their entries would pile up through a long outage.
constexpr std::size_t max_waiters = 16384;

}  // namespace

void Waiters::add(LineRange lines, Until until, Callback callback, Fate fate) {
  waiters_.push_back({lines, until, std::move(callback), std::move(fate)});
  if (waiters_.size() <= max_waiters) return;
  const auto oldest = std::ranges::find(waiters_, Until::settled, &Waiter::until);
  if (oldest != waiters_.end()) waiters_.erase(oldest);
}

void Waiters::lost(const LineSet& lines, const Fate& fate) {
  const std::span<const LineRange> runs = lines.runs();
  for (Waiter& waiter : waiters_) {
    const auto run = std::ranges::upper_bound(runs, waiter.lines.first, {}, &LineRange::end);
    if (run != runs.end() && run->first < waiter.lines.end && !waiter.fate.reason) waiter.fate = fate;
  }
}

void Waiters::settled_before(LineNumber line) {
  for (; !waiters_.empty() && waiters_.front().lines.end <= line; waiters_.pop_front()) {
    waiters_.front().callback(waiters_.front().fate);
  }
}

void Waiters::attempt_failed(LineNumber batch_end, const std::string& message) {
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (waiter.until == Until::settled) return false;
    waiter.callback({.message = message,
                     .stage = batch_end < waiter.lines.end ? Fate::Stage::blocked : Fate::Stage::failed});
    return true;
  });
}

}  // namespace spillway
