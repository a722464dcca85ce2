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

// A time between 2001 and 2128 shows its unit by its length, and only lacks zeros.
bool is_recent(std::string_view time, Precision precision) {
  const auto is_in = [&](Precision unit, std::size_t digits) {
    return time.size() == digits && (precision == unit || precision == Precision::automatic);
  };
  return time.front() >= '1' && time.front() <= '4' &&
         (is_in(Precision::s, 10) || is_in(Precision::ms, 13) || is_in(Precision::us, 16));
}

std::string_view print(std::int64_t value, TimestampText& text) {
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

}  // namespace

std::string_view TimeScale::convert(std::string_view time, Precision precision) {
  if (is_recent(time, precision)) {
    text_.fill('0');
    put(time, text_.data());
    return {text_.data(), 19};
  }
  const auto sent = to_integer<std::int64_t>(time);
  if (!sent) return {};
  const Precision guess = guess_unit(*sent);
  const Precision unit = precision == Precision::automatic ? guess : precision;
  std::int64_t ns = 0;
  if (__builtin_mul_overflow(*sent, length(unit), &ns) || ns > latest_ns || ns < -latest_ns) return {};

  constexpr std::int64_t year_2001_ns = 1'000'000'000'000'000'000;
  if (unit < guess && *sent * length(guess) >= year_2001_ns) suspects_ = {suspects_.count + 1, guess};
  return unit == Precision::ns ? time : print(ns, text_);
}

TimeScale::Suspects TimeScale::take_suspects() {
  return std::exchange(suspects_, {});
}

Stamper::Stamper(std::int64_t ns, Precision precision) : counts_(false) {
  set(ns - ns % std::max<std::int64_t>(length(precision), 1));
}

void Stamper::set_clock(std::int64_t now_ns) {
  // Counting on from a time that the clock has disowned would keep every stamp wrong until it caught up.
  const bool clock_was_set_back = value_ - now_ns > length(Precision::s);
  if (now_ns > value_ || clock_was_set_back) set(now_ns);
}

void Stamper::set(std::int64_t ns) {
  value_ = ns;
  size_ = print(ns, text_).size();
}

}  // namespace spillway
