#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "ledger/totals.hpp"
#include "queue/stats.hpp"

// admin/counters.hpp says what each number means.
namespace spillway {

struct Histogram {
  explicit Histogram(std::span<const double> upper_bounds)
      : bounds(upper_bounds), counts(bounds.size() + 1) {}

  void add(double value) {
    ++counts[std::ranges::lower_bound(bounds, value) - bounds.begin()];
    sum += value;
  }

  std::span<const double> bounds;
  std::vector<std::uint64_t> counts;  // Of each bucket alone. The last is beyond all bounds.
  double sum = 0;
};

enum class WriterState { idle, sending, retrying, misconfigured };

struct Failure {
  WallTime time;
  int status = 0;
  std::string message;
};

struct WriterStats {
  static constexpr std::array<double, 7> lines{1, 10, 100, 1000, 5000, 20000, 50000};

  WriterState state = WriterState::idle;
  std::uint64_t total_writes = 0;
  std::uint64_t total_errors = 0;
  std::uint64_t total_bytes = 0;
  std::uint64_t total_retries = 0;
  std::uint64_t requests_in_flight = 0;
  Histogram batch_lines{lines};
};

struct RequestStats {
  static constexpr std::array<double, 9> seconds{0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30};

  std::optional<WallTime> last_success;
  std::optional<Failure> last_error;
  Histogram request_seconds{seconds};
};

struct DatabaseStats : QueueStats, WriterStats, RequestStats {
  std::uint64_t dead_letters = 0;
  std::uint64_t dead_letters_evicted = 0;
  std::uint64_t dead_letters_unsure = 0;
  std::uint64_t dead_letters_invalid = 0;
  Totals lifetime;
};

}  // namespace spillway
