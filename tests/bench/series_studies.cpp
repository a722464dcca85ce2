// What a flood of distinct series costs those who count them.

#include <fmt/format.h>

#include "bench/machine.hpp"
#include "bench/peak.hpp"
#include "bench/studies.hpp"
#include "bench/upstream.hpp"

namespace spillway::bench {
namespace {

constexpr std::uint64_t flood_lines = 10'000'000;

struct Flood {
  double anonymous_mebibytes = 0;
  double seconds = 0;
};

// Each line is a series of its own. They take turns among so many measurement names.
Flood flood(const Build& build, std::uint64_t names, const std::string& database, bool with_top) {
  const CountingUpstream upstream(false);
  Spillway relay(build, default_configuration(upstream.url(), database));
  std::optional<test::Socket> watcher;
  if (with_top) watcher.emplace(begin_watching(relay.admin_address(), "/top?seconds=60"));
  const pid_t process = relay.pid();
  await_rest(process);
  Peak anonymous([process] { return usage(process).anonymous_mebibytes; });

  const auto start = Clock::now();
  const test::Socket sender = test::Socket::connect(relay.address());
  const std::uint64_t lines = build.settings.scaled(flood_lines);
  std::string block;
  for (std::uint64_t line = 1; line <= lines; ++line) {
    fmt::format_to(std::back_inserter(block), "m{},host=web,id={} v=1i\n", line % names, line);
    if (block.size() >= 64 << 10 || line == lines) sender.send(std::exchange(block, {}));
  }
  test::wait_until(
      "the flood to be read", [&] { return relay.counter("lines_received") == static_cast<double>(lines); },
      1h);
  const Seconds time = Clock::now() - start;
  return {anonymous.finish(), time.count()};
}

Figures measure_flood(std::uint64_t names, const Build& build) {
  const Flood plain = flood(build, names, "", false);
  const Flood watched = flood(build, names, "", true);
  const Flood limited = flood(build, names, "max_series: 100000", false);
  return {plain.anonymous_mebibytes,
          watched.anonymous_mebibytes,
          limited.anonymous_mebibytes,
          plain.seconds,
          watched.seconds,
          limited.seconds};
}

}  // namespace

std::vector<Study> series_studies() {
  const auto row = [](std::string name, std::uint64_t names) {
    Row made = build_row(std::move(name), std::bind_front(measure_flood, names));
    made.applies_to = [](const RelayKind& relay) { return relay.spillway_binary == test::spillway_binary(); };
    return made;
  };
  return {{"Ten million distinct series: peak memory, and the time to read them",
           {"Anon MiB", "With top", "With max_series", "Seconds", "With top", "With max_series"},
           Schedule::once,
           {row("series-in-1-measurement", 1), row("series-in-1000-measurements", 1000),
            row("series-each-a-measurement", flood_lines)}}};
}

}  // namespace spillway::bench
