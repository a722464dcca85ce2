#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "bench/corpus.hpp"

namespace spillway::bench {

enum class Transport { tcp, udp, unix_stream, unix_datagram, http };

// The scheme of a `listen` address.
std::string scheme(Transport transport, bool tls = false);
bool is_unix(Transport transport);

inline std::string database_name(std::size_t index) {
  return "db" + std::to_string(index);
}

// One kind of load, and the settings in which the relay differs from its defaults.
struct Scenario {
  std::string name;
  std::shared_ptr<const Corpus> corpus;
  Transport transport = Transport::tcp;
  // The most in one write, datagram or request. 0 is one line.
  std::size_t piece_bytes = 64 << 10;
  std::size_t connections = 1;
  // Above one, each HTTP connection names one of them.
  std::size_t databases = 1;
  bool fsync_interval = false;
  bool gzip = false;
  bool routes_and_tags = false;
  bool edits = false;
  bool series_limit = false;
  // A call to the admin endpoint that is under way throughout, and whose answer is never read.
  std::string watcher;
  // With 0, lines are sent for a fixed time: a count that suits one relay is too brief for another.
  std::uint64_t bytes = 0;
  // The upstream answers only when the relay has taken all `bytes`, and only what follows is timed.
  bool backlog = false;
  bool tls = false;
  // Each gets every line.
  std::size_t replicas = 1;
  // Other relays, and the first release of spillway, have no such settings or would drop the lines.
  bool only_for_this_build = false;
};

// Two loads of the same kind, to show what the one difference between them costs.
struct Comparison {
  std::string name;
  Scenario without;
  Scenario with;
};

struct Catalogue {
  // Each of `files` is PATH or PATH:PRECISION.
  explicit Catalogue(const std::vector<std::string>& files);

  std::shared_ptr<const Corpus> host;
  std::vector<Scenario> throughput;
  std::vector<Comparison> comparisons;
  Scenario udp_ceiling;
  Scenario idle;
  Scenario stats_latency;
};

}  // namespace spillway::bench
