#include <fmt/format.h>

#include "bench/relay.hpp"
#include "support/daemon.hpp"

namespace spillway::bench {
namespace {

// Every line is tested against each route and gains two tags. The host metrics are split by the
// second route, and the short lines by the third.
constexpr std::string_view routes_and_tags = R"(  routed: {connection: main}
tags: {cluster: blue, zone: eu-1}
routes:
  - {measurement: "debug_*", to: []}
  - {tag: {env: production}, to: [routed]}
  - {measurement: "db_*", to: [routed]}
)";

std::string configuration(const Scenario& scenario, const std::string& upstream_url) {
  std::string yaml = fmt::format(
      R"(listeners:
  - listen: {}://{}
    precision: {}
    database: {}
connections:
  main: {{url: "{}"}}
defaults:
  write_opts: {{gzip: {}}}
  spool: {{fsync: {}{}}}
databases:
)",
      scheme(scenario.transport), is_unix(scenario.transport) ? "${DIR}/lines.sock" : "127.0.0.1:0",
      scenario.corpus->precision(), database_name(0), upstream_url, scenario.gzip ? "true" : "auto",
      scenario.fsync_interval ? "interval" : "acked", scenario.backlog ? ", max_bytes: 64GiB" : "");
  for (std::size_t index = 0; index < scenario.databases; ++index) {
    yaml += fmt::format("  {}: {{connection: main}}\n", database_name(index));
  }
  if (scenario.routes_and_tags) yaml += routes_and_tags;
  return yaml;
}

class Spillway : public Relay {
 public:
  explicit Spillway(const Launch& launch)
      : daemon_(configuration(launch.scenario, launch.upstream_url), launch.options) {}

  // Ends it as the other relays are ended. A crash before this has already failed the trial.
  ~Spillway() noexcept override {
    try {
      daemon_.kill();
    } catch (const std::exception& error) {
      std::fputs(error.what(), stderr);
    }
  }

  test::Process& process() override { return daemon_.process(); }
  std::string address() const override { return address_; }
  std::string admin_address() const override { return daemon_.admin_address(); }

 private:
  test::Daemon daemon_;
  std::string address_ = daemon_.address();
};

}  // namespace

RelayKind spillway_relay() {
  return {"spillway", [](const Scenario&) { return true; },
          [](const Launch& launch) { return std::make_unique<Spillway>(launch); }};
}

}  // namespace spillway::bench
