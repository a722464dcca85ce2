#pragma once

#include <optional>

#include "base/time.hpp"

namespace spillway {

// Finds how many requests at a time move a backlog fastest. It measures one level for a round, tries another
// for a round, and keeps the better: first upwards, then downwards, and again after ever longer rests. It has
// no clock, lock or I/O.
class Concurrency {
 public:
  explicit Concurrency(unsigned most) : most_(most) {}

  unsigned limit() const { return trial_.value_or(level_); }
  unsigned most() const { return most_; }

  // A full request succeeded while more lines waited. That many were in flight once it was sent.
  void written(unsigned in_flight_with_it, Clock::duration took, std::size_t bytes);
  // `in_flight` includes the request that failed.
  void failed(Instant started, Instant now, unsigned in_flight);

 private:
  enum class Direction { up, down };
  struct Round {
    unsigned requests = 0;
    double bytes = 0;
    std::chrono::duration<double> time{};
  };

  void judge_trial(double throughput);
  void start_trial(std::chrono::duration<double> latency, double bytes_per_second_each);
  void rest();

  static constexpr unsigned no_ceiling = 1U << 16U;
  static constexpr unsigned shortest_rest = 32;

  unsigned most_;
  unsigned level_ = 1;
  double throughput_ = 0;  // At that level.
  std::optional<unsigned> trial_;
  Direction direction_ = Direction::up;
  double growth_ = 4;
  unsigned ceiling_ = no_ceiling;  // The lowest level that was no better.
  // The first answer may come early, from a server that answers at fixed times.
  unsigned rounds_to_rest_ = 1;
  unsigned next_rest_ = shortest_rest;
  Round round_;
  Instant last_failure_ = Instant::min();
};

}  // namespace spillway
