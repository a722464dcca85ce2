#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "bench/scenario.hpp"
#include "bench/time.hpp"
#include "support/socket.hpp"

namespace spillway::bench {

struct Amount {
  // How long to send, unless `bytes` is set.
  Seconds time{};
  std::uint64_t bytes = 0;
  // For UDP. Without it, datagrams go as fast as the relay takes them, and none is dropped.
  std::optional<double> datagrams_a_second;
};

struct Sent {
  Volume volume;
  Clock::time_point start;
  Seconds time{};
  // The share of that time for which the generator and the upstream ran. Near 1, they set the pace.
  double busy = 0;
};

// Connects, sends the scenario's lines over its connections in turn, and closes. Throws if the relay
// answers a request with anything but 204.
Sent send_load(const Scenario& scenario, const std::string& address, const Amount& amount);

// Calls `send` that often a second, with the number of calls so far, for as long as `go_on` holds.
void send_steadily(double calls_a_second, const std::function<bool()>& go_on,
                   const std::function<void(std::uint64_t)>& send);

// Holds for that long from now.
std::function<bool()> lasting(Seconds time);

// One request on an open connection. Throws unless the answer is 204.
void post(const test::Socket& socket, const std::string& database, std::string_view body);

}  // namespace spillway::bench
