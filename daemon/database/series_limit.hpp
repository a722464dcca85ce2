#pragma once

#include <atomic>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <mutex>
#include <optional>

#include "base/throttle.hpp"
#include "protocol/series.hpp"
#include "spool/storage.hpp"

namespace spillway {

// Lets each measurement of a database have so many series. A series keeps its place until it has been silent
// for a day. Any thread may call it.
class SeriesLimit {
 public:
  // Beyond these it forgets the measurements with the fewest series, so it never refuses a line for lack of
  // memory.
  static constexpr std::size_t max_measurements = 20'000;
  static constexpr std::size_t usual_capacity = 1'000'000;

  SeriesLimit(std::string database, std::optional<std::uint64_t> max);
  // For a dry run.
  SeriesLimit(const SeriesLimit& other);

  void set_max(std::optional<std::uint64_t> max);
  bool is_set() const { return max_ > 0; }
  std::size_t known_series() const;

  // Whether the series is known or there was a place for it.
  bool admit(const SeriesHashes& line, Instant now);

  // Both wait for the disk, and may throw std::system_error. A damaged file counts as missing.
  void save(Storage& spool, const Clocks& clocks = {}) const;
  void load(Storage& spool, const Clocks& clocks = {});

 private:
  using Hour = std::uint16_t;  // It wraps around, and only differences are used.
  static constexpr Hour hours_in_a_day = 24;

  static Hour hour_of(Instant time) {
    return static_cast<Hour>(std::chrono::floor<std::chrono::hours>(time.time_since_epoch()).count());
  }

  // Eight bytes, since there may be a million.
  struct Series {
    Series(std::uint64_t whole_hash, Hour seen) : hash(whole_hash & low_48_bits), last_seen(seen) {}

    static constexpr std::uint64_t low_48_bits = (std::uint64_t{1} << 48) - 1;
    std::uint64_t hash : 48;
    mutable std::uint64_t last_seen : 16;

    Hour silence(Hour now) const { return static_cast<Hour>(now - last_seen); }
    bool operator==(const Series& other) const { return hash == other.hash; }
    friend std::size_t hash_value(const Series& series) { return series.hash; }
  };
  struct Measurement {
    boost::unordered_flat_set<Series> series;
    Hour last_swept = 0;
  };

  void forget_silent(Measurement& measurement, Hour now);
  void forget_smaller_half();

  const std::string database_;
  std::atomic<std::uint64_t> max_ = 0;  // 0 for no limit.

  mutable std::mutex mutex_;  // Guards what follows.
  boost::unordered_flat_map<std::uint64_t, Measurement> measurements_;
  std::size_t series_ = 0;
  Throttle warning_;
};

}  // namespace spillway
