#include "writer/schedule.hpp"

#include <utility>

namespace spillway {
namespace {

constexpr Millis retry_delay_while_stopping = 200ms;

Millis jitter(const FlushPolicy& policy, Random& random) {
  return Millis(std::uniform_int_distribution<Millis::rep>(0, policy.jitter.count())(random));
}

}  // namespace

Millis retry_delay(const FlushPolicy& policy, std::uint64_t retry, Random& random) {
  Millis delay = policy.base_retry_delay;
  for (; retry > 0 && delay < policy.max_retry_delay; --retry) delay *= 2;
  return std::min(delay, policy.max_retry_delay) + jitter(policy, random);
}

Schedule::Schedule(const FlushPolicy& policy, Instant now, Random random) : policy_(policy), random_(random) {
  restart_timer(now);
}

void Schedule::set_policy(const FlushPolicy& policy, Instant now) {
  policy_ = policy;
  timer_ = std::min(timer_, now + policy.interval + policy.jitter);
}

Schedule::Verdict Schedule::next(Instant now, Waiting waiting) {
  if (stop_) return next_while_stopping(now, waiting);
  if (is_retrying()) return now < retry_at_ ? Verdict(WaitUntil{retry_at_}) : Send{};
  if (waiting.lines == 0) {
    idle_ = true;
    return Idle{};
  }
  // Nobody wakes for a timer that has nothing to flush, so work out when it last fired.
  if (std::exchange(idle_, false) && timer_ <= now) restart_timer(now - (now - timer_) % policy_.interval);
  if (!waiting.urgent && waiting.lines < policy_.batch_size && now < timer_) return WaitUntil{timer_};
  restart_timer(now);
  return Send{};
}

Schedule::Verdict Schedule::next_while_stopping(Instant now, Waiting waiting) {
  if (waiting.lines == 0 || now >= stop_->deadline || (stop_->failed && !stop_->persist)) return Finished{};
  if (is_retrying() && stop_->failed && now < retry_at_) {
    return WaitUntil{std::min(retry_at_, stop_->deadline)};
  }
  stop_->tried = true;
  return Send{};
}

void Schedule::batch_ended() {
  failures_ = retries_used_ = 0;
}

void Schedule::attempt_failed(Instant now, Millis retry_after, Cost cost) {
  if (cost == Cost::one_retry) ++retries_used_;
  retry_at_ = now + std::max(retry_delay(policy_, ++failures_, random_), retry_after);
  if (stop_ && stop_->tried) {
    stop_->failed = true;
    retry_at_ = std::min(retry_at_, now + retry_delay_while_stopping);
  }
}

void Schedule::stop(Instant deadline, bool persist) {
  stop_ = Stop{deadline, persist};
}

void Schedule::restart_timer(Instant from) {
  timer_ = from + policy_.interval + jitter(policy_, random_);
}

}  // namespace spillway
