#include "bench/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <map>
#include <set>
#include <span>
#include <thread>

#include "bench/machine.hpp"
#include "support/http.hpp"

namespace spillway::bench {
namespace {

using Runs = std::vector<Throughput>;

constexpr double million = 1e6;
constexpr double mebibyte = 1 << 20;

double percentile(std::vector<double> values, double percent) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(std::ceil(static_cast<double>(values.size()) * percent / 100)) -
                   1);
}

double median(const Runs& runs, double Throughput::* field) {
  std::vector<double> values;
  for (const Throughput& run : runs) values.push_back(run.*field);
  return percentile(std::move(values), 50);
}

double efficiency(const Runs& runs) {
  return median(runs, &Throughput::lines_a_cpu_second);
}

std::string in_mebibytes(std::size_t bytes) {
  return figure(static_cast<double>(bytes) / mebibyte);
}

// Each relay is a yardstick for those before it.
std::vector<std::string> throughput_columns(const std::vector<RelayKind>& relays) {
  std::vector<std::string> columns{"Scenario",      "Relay",    "M lines/s",
                                   "M lines/CPU-s", "Peak MiB", "Load busy"};
  for (std::size_t at = 1; at < relays.size(); ++at) columns.push_back("vs " + relays[at].name);
  return columns;
}

// Milliseconds for each of the calls made during `period`.
std::vector<double> time_stats_calls(const std::string& admin_address, Seconds period) {
  std::vector<double> times;
  const auto end = Clock::now() + period;
  do {
    std::this_thread::sleep_for(5ms);
    const auto start = Clock::now();
    const test::Response response = test::http_call("GET", admin_address, "/stats");
    times.push_back(Seconds(Clock::now() - start) / 1ms);
    if (response.status != 200) throw std::runtime_error("/stats failed: " + response.body);
  } while (Clock::now() < end);
  return times;
}

}  // namespace

Report::Report(std::vector<RelayKind> relays, const Settings& settings)
    : relays_(std::move(relays)),
      settings_(settings),
      throughput_("Throughput (ratios are of lines for each CPU-second)", throughput_columns(relays_)),
      comparisons_("The cost of one change", {"Change", "Relay", "CPU-s without", "CPU-s with", "Ratio"}) {}

void Report::throughput(const Scenario& scenario) {
  // The relays take turns, so that a slow spell of the machine falls on all of them.
  std::map<std::string, Runs> runs;
  std::set<std::string> failures;
  for (int repeat = 0; repeat < settings_.repeats; ++repeat) {
    for (const RelayKind& relay : relays_) {
      if (!relay.can_run(scenario) || failures.contains(relay.name)) continue;
      try {
        const Throughput run = Trial(relay, scenario, settings_).run();
        runs[relay.name].push_back(run);
      } catch (const std::exception& error) {
        note_failure(scenario.name, relay, error);
        failures.insert(relay.name);
        runs.erase(relay.name);
      }
    }
  }

  for (const RelayKind& relay : relays_) {
    if (failures.contains(relay.name)) throughput_.add({scenario.name, relay.name, "failed"});
    if (!runs.contains(relay.name)) continue;
    const Runs& own = runs.at(relay.name);
    Cells cells{scenario.name,
                relay.name,
                figure(median(own, &Throughput::lines_a_second) / million),
                figure(efficiency(own) / million),
                figure(median(own, &Throughput::peak_bytes) / mebibyte),
                fmt::format("{:.0f}%", 100 * median(own, &Throughput::load_busy))};
    for (const RelayKind& other : std::span(relays_).subspan(1)) {
      const bool shown = &other > &relay && runs.contains(other.name);
      cells.push_back(shown ? figure(efficiency(own) / efficiency(runs.at(other.name))) : "");
    }
    throughput_.add(cells);
  }
}

void Report::compare(const Comparison& comparison) {
  const auto measure = [&](const RelayKind& relay) -> Cells {
    Runs without;
    Runs with;
    for (int repeat = 0; repeat < settings_.repeats; ++repeat) {
      without.push_back(Trial(relay, comparison.without, settings_).run());
      with.push_back(Trial(relay, comparison.with, settings_).run());
    }
    const double before = median(without, &Throughput::cpu_seconds);
    const double after = median(with, &Throughput::cpu_seconds);
    return {figure(before), figure(after), figure(after / before)};
  };
  add_rows(comparisons_, comparison.name, measure, "spillway");
}

void Report::udp_ceiling(const Scenario& scenario) {
  Table table("One-line UDP datagrams",
              {"Scenario", "Relay", "Highest rate without loss, k/s", "Limited by"});
  add_rows(table, scenario.name, [&](const RelayKind& relay) -> Cells {
    const auto [full_speed, kept_up] = Trial(relay, scenario, settings_).run_at(HUGE_VAL);
    if (kept_up) return {figure(full_speed / 1000), "the sender"};
    // Halving the ratio between the bounds five times leaves 14% of doubt.
    double best = 0;
    double low = full_speed / 64;
    double high = full_speed;
    for (int step = 0; step < 5; ++step) {
      const double rate = std::sqrt(low * high);
      const auto [reached, whole] = Trial(relay, scenario, settings_).run_at(rate);
      (whole ? low : high) = rate;
      if (whole) best = std::max(best, reached);
    }
    return {best > 0 ? figure(best / 1000) : "under " + figure(high / 1000), "loss"};
  });
}

void Report::idle(const Scenario& scenario) {
  Table table("Idle", {"Scenario", "Relay", "MiB at start", "MiB after load", "% of a core after load"});
  add_rows(table, scenario.name, [&](const RelayKind& relay) -> Cells {
    Trial trial(relay, scenario, settings_);
    const pid_t process = trial.relay().process().pid();
    const std::size_t at_start = resident_memory(process);
    trial.run();
    std::this_thread::sleep_for(4s);  // Past the timers that the last lines started.
    const Seconds watched = 5s * settings_.scale;
    const Seconds before = trial.relay_cpu();
    std::this_thread::sleep_for(watched);
    return {in_mebibytes(at_start), in_mebibytes(resident_memory(process)),
            figure(100 * ((trial.relay_cpu() - before) / watched))};
  });
}

void Report::stats_latency(const Scenario& scenario) {
  Table table("/stats at full load",
              {"Scenario", "Relay", "Calls", "Median ms", "99th percentile ms", "Most ms"});
  const auto measure = [&](const RelayKind& relay) -> Cells {
    Settings longer = settings_;
    longer.scale *= settings_.repeats;
    Trial trial(relay, scenario, longer);
    auto calls = std::async(std::launch::async, time_stats_calls, trial.relay().admin_address(),
                            sending_time * longer.scale);
    trial.run();
    const std::vector<double> times = calls.get();
    return {std::to_string(times.size()), figure(percentile(times, 50)), figure(percentile(times, 99)),
            figure(percentile(times, 100))};
  };
  add_rows(table, scenario.name, measure, "spillway");
}

void Report::add_rows(Table& table, const std::string& scenario,
                      const std::function<Cells(const RelayKind&)>& measure, const std::string& only_relay) {
  for (const RelayKind& relay : relays_) {
    if (!only_relay.empty() && relay.name != only_relay) continue;
    Cells cells{"failed"};
    try {
      cells = measure(relay);
    } catch (const std::exception& error) {
      note_failure(scenario, relay, error);
    }
    cells.insert(cells.begin(), {scenario, relay.name});
    table.add(cells);
  }
}

void Report::note_failure(const std::string& scenario, const RelayKind& relay, const std::exception& error) {
  fmt::print(stderr, "{} failed with {}: {}\n", scenario, relay.name, error.what());
  failed_ = true;
}

}  // namespace spillway::bench
