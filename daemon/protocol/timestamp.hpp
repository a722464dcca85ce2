#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/names.hpp"

namespace spillway {

// A value is the unit's length in nanoseconds.
enum class Precision : std::int64_t {
  automatic = 0,
  ns = 1,
  us = 1'000,
  ms = 1'000'000,
  s = 1'000'000'000,
  minutes = 60 * s,
  hours = 60 * minutes,
};

inline constexpr auto precision_names = std::to_array<Named<Precision>>({
    {"ns", Precision::ns},
    {"us", Precision::us},
    {"ms", Precision::ms},
    {"s", Precision::s},
    {"auto", Precision::automatic},
});

using TimestampText = std::array<char, 20>;

// Turns senders' timestamps into nanoseconds.
class TimeScale {
 public:
  // `time` is digits with an optional sign. Returns it, a view into this object, or nothing if out of range.
  std::string_view to_ns(std::string_view time, Precision precision) {
    // Any such time is between 2001 and 2255.
    const bool ordinary_ns = time.size() == 19 && time.front() >= '1' && time.front() <= '8';
    if (ordinary_ns && precision <= Precision::ns) return time;
    return convert(time, precision);
  }

  // Times that land in early 1970 but would be recent in a coarser unit.
  struct Suspects {
    std::uint64_t count = 0;
    Precision likely_unit = Precision::s;
  };
  Suspects take_suspects();

 private:
  std::string_view convert(std::string_view time, Precision precision);

  TimestampText text_{};
  Suspects suspects_;
};

// Stamps lines that come without a time.
class Stamper {
 public:
  // Every stamp is later than the one before, so that points of one series do not overwrite each other.
  Stamper() = default;
  // Every stamp is this time, rounded down to the precision as InfluxDB does for one request.
  Stamper(std::int64_t ns, Precision precision);

  // Called once for each block of input.
  void set_clock(std::int64_t now_ns);

  std::string_view next() {
    if (counts_) count_up();
    return {text_.data(), size_};
  }
  std::int64_t last() const { return value_; }

 private:
  void set(std::int64_t ns);
  void count_up() {
    ++value_;
    for (std::size_t at = size_; at-- > 0; text_[at] = '0') {
      if (text_[at]++ != '9') return;
    }
    set(value_);  // It needs another digit.
  }

  bool counts_ = true;
  std::int64_t value_ = 0;
  TimestampText text_{'0'};
  std::size_t size_ = 1;
};

}  // namespace spillway
