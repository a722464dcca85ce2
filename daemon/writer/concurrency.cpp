#include "writer/concurrency.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace spillway {
namespace {

// More requests help only while the writer spends its time waiting for answers. With faster answers it hardly
// waits, and with slower ones the link or the server is already saturated.
constexpr Millis shortest_useful_latency = 20ms;
constexpr Millis longest_useful_latency = 3s;
// No database takes more than this for long, and sending ahead is not free.
constexpr double ample_bytes_per_second = 64e6;
constexpr unsigned longest_rest = 1024;
constexpr double cautious_growth = 1.3;
constexpr double worthwhile_gain = 1.04;

bool is_proportional(double gain, unsigned tried, unsigned level) {
  return gain - 1 > 0.85 * (static_cast<double>(tried) / level - 1);
}

}  // namespace

void Concurrency::written(unsigned in_flight_with_it, Clock::duration took, std::size_t bytes) {
  // A request that was sent beside fewer or more others says nothing about this limit.
  if (in_flight_with_it != limit()) return;
  round_.bytes += static_cast<double>(bytes);
  round_.time += std::max<Clock::duration>(took, 1us);
  if (++round_.requests < (limit() + 3) / 4) return;

  const unsigned limit_measured = limit();
  const double throughput = limit() * round_.bytes / round_.time.count();
  const std::chrono::duration<double> latency = round_.time / round_.requests;
  if (trial_) {
    judge_trial(throughput);
  } else {
    throughput_ = throughput;
  }
  if (rounds_to_rest_ > 0) {
    --rounds_to_rest_;
  } else {
    start_trial(latency, throughput / limit_measured);
  }
  round_ = {};
}

void Concurrency::judge_trial(double throughput) {
  const unsigned tried = *std::exchange(trial_, std::nullopt);
  const double gain = throughput / throughput_;
  if (gain < (direction_ == Direction::up ? worthwhile_gain : 0.98)) {
    if (direction_ == Direction::down) return rest();
    ceiling_ = tried;
    growth_ = cautious_growth;
    return;
  }
  if (direction_ == Direction::up) {
    growth_ = is_proportional(gain, tried, level_) ? std::min(2 * growth_, 4.0) : cautious_growth;
  }
  level_ = tried;
  throughput_ = throughput;
}

void Concurrency::start_trial(std::chrono::duration<double> latency, double bytes_per_second_each) {
  const bool more_may_help = latency >= shortest_useful_latency && latency <= longest_useful_latency &&
                             bytes_per_second_each < ample_bytes_per_second;
  // A large increase can swamp a server. That is worth the risk only where small ones would take too long.
  const double growth = latency < 500ms ? std::min(growth_, 2.0) : growth_;
  const auto grown = std::max(static_cast<unsigned>(std::lround(level_ * growth)), level_ + 1);
  const unsigned higher = std::min({grown, (level_ + ceiling_) / 2, most_});
  if (direction_ == Direction::up && higher > level_ && more_may_help) {
    trial_ = higher;
  } else if (level_ > 1) {
    direction_ = Direction::down;
    trial_ = level_ - std::max(level_ / 4, 1U);
  } else if (more_may_help) {
    rest();
  }
}

void Concurrency::rest() {
  rounds_to_rest_ = std::exchange(next_rest_, std::min(2 * next_rest_, longest_rest));
  direction_ = Direction::up;
  growth_ = cautious_growth;
  ceiling_ = no_ceiling;
}

void Concurrency::failed(Instant started, Instant now, unsigned in_flight) {
  if (started < last_failure_) return;  // It was already in flight when the last one failed.
  if (in_flight == 1) {
    *this = Concurrency(most_);  // The number of requests was not the cause, so what was learnt is moot.
  } else {
    ceiling_ = std::min(limit(), in_flight);
    if (ceiling_ <= level_) level_ = std::max(std::min(level_ * 3 / 4, ceiling_ - 1), 1U);
    trial_.reset();
    direction_ = Direction::up;
    rounds_to_rest_ = 0;
  }
  round_ = {};
  last_failure_ = now;
}

}  // namespace spillway
