#include "protocol/timestamp.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/text.hpp"

namespace spillway {
namespace {

// InfluxDB keeps the outermost values for itself.
constexpr std::int64_t latest_ns = std::numeric_limits<std::int64_t>::max() - 1;

constexpr std::int64_t length(Precision unit) {
  return static_cast<std::int64_t>(unit);
}

// InfluxDB 3's rule: the coarsest unit in which the time is within 5e9 seconds of 1970.
Precision guess_unit(std::int64_t time) {
  for (const Precision unit : {Precision::s, Precision::ms, Precision::us}) {
    const std::int64_t bound = 5'000'000'000'000'000'000 / length(unit);
    if (time < bound && time > -bound) return unit;
  }
  return Precision::ns;
}

char* print(std::int64_t value, char* out) {
  return std::to_chars(out, out + sizeof(TimestampText), value).ptr;
}

}  // namespace

char* TimeScale::convert(std::string_view time, Precision precision, char* out) {
  const auto sent = to_integer<std::int64_t>(time);
  if (!sent) return nullptr;
  const Precision guess = guess_unit(*sent);
  const Precision unit = precision == Precision::automatic ? guess : std::max(precision, Precision::ns);
  std::int64_t ns = 0;
  if (__builtin_mul_overflow(*sent, length(unit), &ns) || ns > latest_ns || ns < -latest_ns) return nullptr;

  if (unit < guess && *sent * length(guess) >= earliest_recent_ns) {
    suspects_ += {.in_1970 = 1, .likely_unit = guess};
  }
  return unit == Precision::ns && time.size() <= sizeof(TimestampText) ? put(time, out) : print(ns, out);
}

TimeScale::Suspects& TimeScale::Suspects::operator+=(const Suspects& other) {
  in_1970 += other.in_1970;
  if (other.in_1970 > 0) likely_unit = other.likely_unit;
  stamped += other.stamped;
  return *this;
}

TimeScale::Suspects TimeScale::take_suspects() {
  return std::exchange(suspects_, {});
}

Stamper::Stamper(std::int64_t ns, Precision precision) : step_(0) {
  set(ns - ns % std::max<std::int64_t>(length(precision), 1));
}

void Stamper::set_clock(std::int64_t now_ns) {
  // Counting on from a time that the clock has disowned would keep every stamp wrong until it caught up.
  const bool clock_was_set_back = value_ - now_ns > length(Precision::s);
  if (now_ns > value_ || clock_was_set_back) set(now_ns);
}

void Stamper::set(std::int64_t ns) {
  value_ = ns;
  size_ = print(ns, text_.data()) - text_.data();
  last_digits_ = ns >= 10 ? static_cast<std::size_t>(ns % 100) : digit_pairs.size();
}

char* Stamper::write_anew(char* out) {
  set(value_);
  return put({text_.data(), size_}, out);
}

}  // namespace spillway
