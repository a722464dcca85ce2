#include "bench/scenario.hpp"

#include <array>
#include <regex>
#include <utility>

namespace spillway::bench {
namespace {

using Lines = std::shared_ptr<const Corpus>;

constexpr std::size_t one_line = 0;
constexpr std::size_t ethernet_payload = 1400;
constexpr std::size_t kib = 1 << 10;
constexpr std::uint64_t mib = 1 << 20;

std::pair<std::string, Lines> read_file(const std::string& argument) {
  std::smatch parts;
  std::regex_match(argument, parts, std::regex("(.*?)(?::(ns|us|ms|s))?"));
  const std::filesystem::path path = parts.str(1);
  return {path.stem(),
          std::make_shared<Corpus>(Corpus::from_file(path, parts[2].matched ? parts.str(2) : "ns"))};
}

Scenario http(std::string name, Lines lines, std::size_t request_bytes, std::size_t connections) {
  return {std::move(name), std::move(lines), Transport::http, request_bytes, connections};
}

Scenario databases(std::size_t count, Lines lines) {
  Scenario scenario = http(std::to_string(count) + "-databases", std::move(lines), 64 * kib, count);
  scenario.databases = count;
  scenario.fsync_interval = true;
  return scenario;
}

// Both sides get the same 256 MiB, unless `change` says otherwise.
template <typename Change>
Comparison compare(std::string name, Scenario without, Change change) {
  without.bytes = 256 * mib;
  Scenario with = without;
  change(with);
  return {std::move(name), std::move(without), std::move(with)};
}

}  // namespace

std::string scheme(Transport transport, bool tls) {
  if (tls) return transport == Transport::http ? "https" : "tls";
  constexpr std::array names{"tcp", "udp", "unix", "unixgram", "http"};
  return names.at(static_cast<std::size_t>(transport));
}

bool is_unix(Transport transport) {
  return transport == Transport::unix_stream || transport == Transport::unix_datagram;
}

Catalogue::Catalogue(const std::vector<std::string>& files)
    : host(std::make_shared<Corpus>(Corpus::host_metrics())) {
  const Lines brief = std::make_shared<Corpus>(Corpus::short_untimed());
  std::vector<std::pair<std::string, Lines>> shapes{
      {"host", host},
      {"short", brief},
      {"strings", std::make_shared<Corpus>(Corpus::strings())},
      {"exponents", std::make_shared<Corpus>(Corpus::exponents())}};
  for (const auto& file : files) shapes.push_back(read_file(file));

  for (const auto& [shape, lines] : shapes) throughput.push_back({"tcp-" + shape, lines});
  for (const auto& [shape, lines] : shapes) {
    throughput.push_back({.name = "gzip-" + shape, .corpus = lines, .gzip = true});
  }
  throughput.push_back({"unix", host, Transport::unix_stream});
  throughput.push_back({"unixgram", brief, Transport::unix_datagram, ethernet_payload});
  throughput.push_back({"udp-one-line", brief, Transport::udp, one_line});
  throughput.push_back({"udp-many-lines", brief, Transport::udp, ethernet_payload});
  throughput.push_back({"one-line-writes", brief, Transport::tcp, one_line});
  throughput.push_back({"1000-connections", host, Transport::tcp, 4 * kib, 1000});
  for (const std::string fsync : {"interval", "acked"}) {
    for (Scenario scenario :
         {http("http-small-" + fsync, brief, kib, 16), http("http-large-" + fsync, host, mib, 4)}) {
      scenario.fsync_interval = fsync == "interval";
      throughput.push_back(std::move(scenario));
    }
  }
  Scenario https = http("https-large-interval", host, mib, 4);
  https.fsync_interval = https.tls = true;
  for (Scenario scenario : {https, Scenario{.name = "tls-host", .corpus = host, .tls = true},
                            Scenario{.name = "two-replicas", .corpus = host, .replicas = 2},
                            Scenario{"tcp-repairs", std::make_shared<Corpus>(Corpus::in_need_of_repair())}}) {
    scenario.only_for_this_build = true;
    throughput.push_back(std::move(scenario));
  }
  throughput.push_back(databases(64, host));
  throughput.push_back({.name = "drain", .corpus = host, .bytes = 1024 * mib, .backlog = true});

  const auto route = [](Scenario& with) { with.routes_and_tags = true; };
  comparisons = {
      compare("routes-host", {.corpus = host}, route),
      compare("routes-short", {.corpus = brief}, route),
      compare("top-host", {.corpus = host}, [](Scenario& with) { with.watcher = "/top?seconds=60"; }),
      compare("unread-tap-host", {.corpus = host}, [](Scenario& with) { with.watcher = "/tap"; }),
      compare("series-limit-host", {.corpus = host}, [](Scenario& with) { with.series_limit = true; }),
      compare("two-edits-host", {.corpus = host}, [](Scenario& with) { with.edits = true; }),
      compare("ten-times-lines", {.corpus = host}, [](Scenario& with) { with.bytes *= 10; }),
      compare("ten-times-connections", {.corpus = host, .piece_bytes = 4 * kib, .connections = 100},
              [](Scenario& with) { with.connections *= 10; }),
      compare("ten-times-databases", databases(6, host),
              [](Scenario& with) { with.connections = with.databases *= 10; }),
  };

  udp_ceiling = {"udp-ceiling", brief, Transport::udp, one_line};
  idle = {"idle", host};
  stats_latency = {"stats-latency", host};
}

}  // namespace spillway::bench
