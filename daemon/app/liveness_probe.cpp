#include "app/liveness_probe.hpp"

namespace spillway {

bool LivenessProbe::is_alive() {
  std::unique_lock lock(mutex_);
  // Callers share an open question, so that questions do not pile up in a loop that has stopped.
  if (!answer_.valid() || answer_.wait_for(0s) == std::future_status::ready) {
    const auto question = std::make_shared<std::promise<void>>();
    answer_ = question->get_future();
    asked_ = Clock::now();
    loop_.post([question] { question->set_value(); });
  }
  const std::shared_future<void> answer = answer_;
  const Instant deadline = asked_ + patience_;
  lock.unlock();
  return answer.wait_until(deadline) == std::future_status::ready;
}

}  // namespace spillway
