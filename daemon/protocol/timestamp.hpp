#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/names.hpp"

namespace spillway {

// A value is the unit's length in nanoseconds.
enum class Precision : std::int64_t {
  unset = -1,  // Nobody has named one. It is nanoseconds, but for a time that is plainly in another unit.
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
    {"unset", Precision::unset},
});

using TimestampText = std::array<char, 20>;

// 2001-09-09, the first time with 19 digits. No sender means an earlier one for a point of the present.
inline constexpr std::int64_t earliest_recent_ns = 1'000'000'000'000'000'000;

// In these, `time` is digits with an optional sign.

// Whether it needs no change. Any such time is between 2001 and 2255.
inline bool is_ordinary_ns(std::string_view time, Precision precision) {
  return time.size() == 19 && time.front() >= '1' && time.front() <= '8' && precision <= Precision::ns;
}

// A time between 2001 and 2128 shows by its length that it is in s, ms or us. Any other gives `unset`.
inline Precision evident_unit(std::string_view time) {
  if (time.front() < '1' || time.front() > '4') return Precision::unset;
  if (time.size() == 10) return Precision::s;
  if (time.size() == 13) return Precision::ms;
  return time.size() == 16 ? Precision::us : Precision::unset;
}

// Turns senders' timestamps into nanoseconds.
class TimeScale {
 public:
  // `out` has room for a TimestampText. Returns the end, or null if the time is out of range.
  char* write_ns(std::string_view time, Precision precision, char* out) {
    const Precision unit = evident_unit(time);
    if (unit == Precision::unset || (precision != unit && precision != Precision::automatic)) {
      return convert(time, precision, out);
    }
    // It only lacks zeros. Copies of a fixed size need no call.
    std::memset(out, '0', sizeof(TimestampText));
    std::memcpy(out, time.data(), 8);
    std::memcpy(out + time.size() - 8, time.end() - 8, 8);
    return out + 19;
  }

  void count_stamp(std::int64_t ns) {
    if (ns < earliest_recent_ns) ++suspects_.stamped;
  }

  // Lines whose times are probably wrong.
  struct Suspects {
    std::uint64_t in_1970 = 0;             // They would be recent in a coarser unit,
    Precision likely_unit = Precision::s;  // such as this.
    std::uint64_t stamped = 0;             // By a clock that has not been set.

    std::uint64_t total() const { return in_1970 + stamped; }
    Suspects& operator+=(const Suspects& other);
  };
  Suspects take_suspects();

 private:
  char* convert(std::string_view time, Precision precision, char* out);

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

  // `out` has room for a TimestampText. Returns the end.
  char* write_next(char* out) {
    value_ += step_;
    last_digits_ += step_;
    if (last_digits_ >= digit_pairs.size()) [[unlikely]] {
      return write_anew(out);
    }
    // Only the copy gets the new digits: to copy a text that has only just changed would stall the CPU.
    const auto digits = digit_pairs[last_digits_];
    char* const end = out + size_;
    std::memcpy(out, text_.data(), text_.size());
    std::memcpy(end - digits.size(), digits.data(), digits.size());
    return end;
  }
  // The view lasts until the next call.
  std::string_view next() { return {stamp_.data(), write_next(stamp_.data())}; }
  std::int64_t last() const { return value_; }

 private:
  static constexpr auto digit_pairs = [] {
    std::array<std::array<char, 2>, 100> pairs{};
    for (int number = 0; number < 100; ++number) {
      pairs[number] = {static_cast<char>('0' + number / 10), static_cast<char>('0' + number % 10)};
    }
    return pairs;
  }();

  void set(std::int64_t ns);
  char* write_anew(char* out);

  std::uint32_t step_ = 1;
  std::int64_t value_ = 0;
  TimestampText text_{};  // Of the value, but for its last two digits.
  std::size_t size_ = 0;
  std::size_t last_digits_ = digit_pairs.size();  // From 100 on, the text has to be written anew.
  TimestampText stamp_{};
};

}  // namespace spillway
