#include "bench/paced_server.hpp"

#include <algorithm>

#include "support/wait.hpp"

namespace spillway::bench {

PacedServer::PacedServer(const LineStream& stream, Pace pace) : stream_(stream), pace_(std::move(pace)) {
  upstream_.answer_with([this](const test::Request& request) {
    const std::scoped_lock lock(mutex_);
    try {
      return serve(request);
    } catch (const std::exception&) {
      failure_ = std::current_exception();
      return test::Answer::reset();
    }
  });
}

std::uint64_t PacedServer::distinct_lines() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return distinct_;
}

double PacedServer::percent_repeated() const {
  const auto distinct = static_cast<double>(distinct_lines());
  const std::scoped_lock lock(mutex_);
  return 100 * static_cast<double>(repeated_) / distinct;
}

std::vector<Clock::time_point> PacedServer::times_stored() const {
  const std::scoped_lock lock(mutex_);
  return times_stored_;
}

void PacedServer::await_lines(std::uint64_t count) const {
  for (std::uint64_t so_far = distinct_lines(); so_far < count; so_far = distinct_lines()) {
    test::wait_until("more lines to arrive", [&] { return distinct_lines() > so_far; }, 2min);
  }
}

test::Answer PacedServer::serve(const test::Request& request) {
  std::vector<std::uint64_t> numbers;
  for (std::string_view rest = request.body; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    numbers.push_back(stream_.number_of(line));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }

  const auto now = Clock::now();
  std::erase_if(answers_due_, [now](Clock::time_point due) { return due <= now; });
  const std::optional<Seconds> time =
      pace_({.lines = numbers.size(),
             .requests = answers_due_.size() + 1,
             .busy_for = answers_due_.empty() ? Seconds() : std::ranges::max(answers_due_) - now});
  if (!time) return {.status = 429};

  const auto delay = std::chrono::ceil<std::chrono::milliseconds>(*time);
  answers_due_.push_back(now + delay);
  for (const std::uint64_t number : numbers) store(number, now + delay);
  return {.delay = delay};
}

void PacedServer::store(std::uint64_t number, Clock::time_point time) {
  if (number >= times_stored_.size()) times_stored_.resize(number + 1, never);
  ++(times_stored_[number] == never ? distinct_ : repeated_);
  times_stored_[number] = std::min(times_stored_[number], time);
}

}  // namespace spillway::bench
