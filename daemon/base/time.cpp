#include "base/time.hpp"

#include <fmt/chrono.h>

namespace spillway {

std::string iso8601(WallTime time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(WallClock::to_time_t(time)));
}

}  // namespace spillway
