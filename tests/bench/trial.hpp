#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "bench/load.hpp"
#include "bench/relay.hpp"
#include "bench/upstream.hpp"
#include "support/socket.hpp"

namespace spillway::bench {

inline constexpr Seconds sending_time = 1s;

struct Throughput {
  double lines_a_second = 0;
  double lines_a_cpu_second = 0;
  double cpu_seconds = 0;
  double anonymous_mebibytes = 0;
  double resident_mebibytes = 0;
  // What arrived beyond what was sent, as a share of that.
  double surplus = 0;
  double load_busy = 0;
};

// A new relay with an empty spool, and an upstream of its own.
class Trial {
 public:
  Trial(const RelayKind& kind, const Scenario& scenario, const Settings& settings);

  // Sends the scenario's load, and throws if fewer lines arrive.
  Throughput run();
  // Sends UDP at up to that rate, and returns the rate that was reached and whether all arrived.
  std::pair<double, bool> run_at(double datagrams_a_second);

  Relay& relay() { return *relay_; }
  pid_t pid() const { return relay_->process().pid(); }

 private:
  std::uint64_t records_in(const Sent& sent) const;
  // False once they have stopped coming.
  bool await_records(std::uint64_t count) const;

  const RelayKind& kind_;
  const Scenario& scenario_;
  Amount amount_;
  CountingUpstream upstream_;
  std::unique_ptr<Relay> relay_;
  std::optional<test::Socket> watcher_;
};

}  // namespace spillway::bench
