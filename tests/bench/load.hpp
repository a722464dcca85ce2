#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "bench/scenario.hpp"
#include "bench/time.hpp"

namespace spillway::bench {

struct Amount {
  // How long to send, unless `bytes` is set.
  Seconds time{};
  std::uint64_t bytes = 0;
  // For UDP. Without it, datagrams go as fast as the relay takes them, and none is dropped.
  std::optional<double> datagrams_a_second;
};

struct Sent {
  std::uint64_t bytes = 0;
  std::uint64_t lines = 0;
  std::uint64_t fields = 0;
  Clock::time_point start;
  Seconds time{};
  // The share of that time for which the generator and the upstream ran. Near 1, they set the pace.
  double busy = 0;
};

// Connects, sends the scenario's lines over its connections in turn, and closes. Throws if the relay
// answers a request with anything but 204.
Sent send_load(const Scenario& scenario, const std::string& address, const Amount& amount);

}  // namespace spillway::bench
