#pragma once

#include <functional>
#include <memory>
#include <string>

#include "bench/scenario.hpp"
#include "bench/settings.hpp"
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
  // Has it send what waits for its timer, if it can be told to.
  virtual void flush() {}
};

struct Launch {
  const Scenario& scenario;
  std::string upstream_url;
  const Settings& settings;
};

struct RelayKind {
  std::string name;
  std::function<bool(const Scenario&)> can_run;
  std::function<std::unique_ptr<Relay>(const Launch&)> start;
  // It sends a record for each field, not for each line.
  bool splits_fields = false;
  // Empty unless the relay is a build of spillway.
  std::string spillway_binary;

  bool is_spillway() const { return !spillway_binary.empty(); }
};

RelayKind spillway_relay(std::string name, const std::string& binary);
RelayKind vmagent_relay();
RelayKind telegraf_relay(const std::string& binary);
RelayKind bare_copy_relay();

}  // namespace spillway::bench
