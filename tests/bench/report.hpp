#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/relay.hpp"
#include "bench/table.hpp"
#include "bench/trial.hpp"

namespace spillway::bench {

// Measures, and prints a table for each kind of measurement. A failure costs only its own row.
class Report {
 public:
  Report(std::vector<RelayKind> relays, const Settings& settings);

  void throughput(const Scenario& scenario);
  void udp_ceiling(const Scenario& scenario);
  void idle(const Scenario& scenario);
  // These two are about spillway alone.
  void compare(const Comparison& comparison);
  void stats_latency(const Scenario& scenario);

  bool failed() const { return failed_; }

 private:
  using Cells = std::vector<std::string>;

  void add_rows(Table& table, const std::string& scenario,
                const std::function<Cells(const RelayKind&)>& measure, const std::string& only_relay = {});
  void note_failure(const std::string& scenario, const RelayKind& relay, const std::exception& error);

  std::vector<RelayKind> relays_;
  Settings settings_;
  bool failed_ = false;
  Table throughput_;
  Table comparisons_;
};

}  // namespace spillway::bench
