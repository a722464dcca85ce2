#include "base/time.hpp"

#include <fmt/chrono.h>

#include <ctime>

namespace spillway {

std::string iso8601(WallTime time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(WallClock::to_time_t(time)));
}

std::optional<WallTime> from_iso8601(const std::string& text) {
  std::tm parts{};
  if (::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) == nullptr) return std::nullopt;
  const std::chrono::seconds time(::timegm(&parts));
  const bool fits = time >= 0s && time < std::chrono::floor<std::chrono::seconds>(WallClock::duration::max());
  return fits ? std::optional(WallTime(time)) : std::nullopt;
}

}  // namespace spillway
