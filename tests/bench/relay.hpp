#pragma once

#include <functional>
#include <memory>
#include <string>

#include "bench/scenario.hpp"
#include "support/process.hpp"

namespace spillway::bench {

// A running relay that is ready for lines.
class Relay {
 public:
  virtual ~Relay() = default;
  virtual test::Process& process() = 0;
  virtual std::string address() const = 0;
  // Where `GET /stats` goes; empty for a relay that has none.
  virtual std::string admin_address() const { return {}; }
};

struct Launch {
  const Scenario& scenario;
  std::string upstream_url;
  test::ProcessOptions options;
};

struct RelayKind {
  std::string name;
  std::function<bool(const Scenario&)> can_run;
  std::function<std::unique_ptr<Relay>(const Launch&)> start;
  // It sends a record for each field, not for each line.
  bool splits_fields = false;
};

RelayKind spillway_relay();
RelayKind vmagent_relay();
RelayKind telegraf_relay(const std::string& binary);
RelayKind bare_copy_relay();

}  // namespace spillway::bench
