#include "database/series_limit.hpp"

#include <spdlog/spdlog.h>

#include "base/smaller_half.hpp"

namespace spillway {

SeriesLimit::SeriesLimit(std::string database, std::optional<std::uint64_t> max)
    : database_(std::move(database)), max_(max.value_or(0)) {}

SeriesLimit::SeriesLimit(const SeriesLimit& other) : database_(other.database_), max_(other.max_.load()) {
  const std::scoped_lock lock(other.mutex_);
  measurements_ = other.measurements_;
  series_ = other.series_;
}

void SeriesLimit::set_max(std::optional<std::uint64_t> max) {
  const std::scoped_lock lock(mutex_);
  max_ = max.value_or(0);
  if (max) return;
  measurements_ = decltype(measurements_)();
  series_ = 0;
}

std::size_t SeriesLimit::known_series() const {
  const std::scoped_lock lock(mutex_);
  return series_;
}

bool SeriesLimit::admit(const SeriesHashes& line, Instant now) {
  const Hour hour = hour_of(now);
  const Series series{line.series, hour};
  std::unique_lock lock(mutex_);
  if (!is_set()) return true;
  Measurement& measurement = measurements_[line.measurement];
  if (const auto known = measurement.series.find(series); known != measurement.series.end()) {
    known->last_seen = hour;
    return true;
  }
  forget_silent(measurement, hour);
  if (measurement.series.size() >= max_) return false;
  measurement.series.insert(series);
  ++series_;

  const auto is_overfull = [&] {
    return measurements_.size() > max_measurements || series_ > std::max(usual_capacity, 2 * max_);
  };
  if (!is_overfull()) return true;
  while (is_overfull()) forget_smaller_half();
  const bool is_worth_a_warning = warning_.allows(now);
  lock.unlock();
  if (is_worth_a_warning) {
    spdlog::warn(
        "{}: there are too many measurements and series to remember for max_series, so the count starts "
        "afresh for the smaller measurements. `spillway top` shows who sends them",
        database_);
  }
  return true;
}

// It looks at every series, so it does that once an hour.
void SeriesLimit::forget_silent(Measurement& measurement, Hour now) {
  if (std::exchange(measurement.last_swept, now) == now) return;
  series_ -= erase_if(measurement.series,
                      [&](const Series& series) { return series.silence(now) > hours_in_a_day; });
}

void SeriesLimit::forget_smaller_half() {
  erase_smaller_half(
      measurements_, [](const Measurement& measurement) { return measurement.series.size(); },
      [&](const Measurement& measurement) { series_ -= measurement.series.size(); });
}

}  // namespace spillway
