#include <fmt/format.h>

#include "bench/relay.hpp"
#include "bench/spillway.hpp"
#include "support/certificates.hpp"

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

// Each of them changes every line of the host metrics.
constexpr std::string_view two_edits = R"(edits:
  - {measurement: ["http_*", cpu], drop_tags: [service_version]}
  - {measurement: cpu, cast: {usage_idle: float}, drop_fields: ["usage_guest*"]}
)";

std::string configuration(const Scenario& scenario, const std::string& upstream_url) {
  std::string yaml = fmt::format(
      R"(listeners:
  - listen: {}://{}
    precision: {}
    database: {}
    {}
connections:
  main: {{url: "{}"}}
  {}
defaults:
  write_opts: {{gzip: {}}}
  spool: {{fsync: {}{}}}
databases:
)",
      scheme(scenario.transport, scenario.tls),
      is_unix(scenario.transport) ? "${DIR}/lines.sock" : "127.0.0.1:0", scenario.corpus->precision(),
      database_name(0), scenario.tls ? "tls: {" + test::certificates().keys_of("server") + "}" : "",
      upstream_url, scenario.replicas > 1 ? fmt::format(R"(second: {{url: "{}"}})", upstream_url) : "",
      scenario.gzip ? "true" : "auto", scenario.fsync_interval ? "interval" : "acked",
      scenario.backlog ? ", max_bytes: 64GiB" : "");
  for (std::size_t index = 0; index < scenario.databases; ++index) {
    yaml += fmt::format("  {}: {{connection: {}{}}}\n", database_name(index),
                        scenario.replicas > 1 ? "[main, second]" : "main",
                        scenario.series_limit ? ", max_series: 10000" : "");
  }
  if (scenario.routes_and_tags) yaml += routes_and_tags;
  if (scenario.edits) yaml += two_edits;
  return yaml;
}

}  // namespace

RelayKind spillway_relay(std::string name, const std::string& binary) {
  const auto start = [binary](const Launch& launch) {
    return std::make_unique<Spillway>(Build{binary, launch.settings},
                                      configuration(launch.scenario, launch.upstream_url));
  };
  return {.name = std::move(name),
          .can_run = [](const Scenario&) { return true; },
          .start = start,
          .spillway_binary = binary};
}

}  // namespace spillway::bench
