// What the relays cost when the server answers at once.

#include <cmath>
#include <future>
#include <thread>

#include "bench/machine.hpp"
#include "bench/statistics.hpp"
#include "bench/studies.hpp"
#include "bench/trial.hpp"
#include "support/http.hpp"

namespace spillway::bench {
namespace {

constexpr double million = 1e6;

Figures measure_throughput(const Scenario& scenario, const RelayKind& relay, const Settings& settings) {
  const Throughput run = Trial(relay, scenario, settings).run();
  return {run.lines_a_second / million,
          run.lines_a_cpu_second / million,
          run.anonymous_mebibytes,
          run.resident_mebibytes,
          100 * run.surplus,
          std::round(100 * run.load_busy)};
}

Figures measure_change(const Comparison& comparison, const RelayKind& relay, const Settings& settings) {
  const double without = Trial(relay, comparison.without, settings).run().cpu_seconds;
  const double with = Trial(relay, comparison.with, settings).run().cpu_seconds;
  return {without, with, with / without};
}

Figures measure_udp_ceiling(const Scenario& scenario, const RelayKind& relay, const Settings& settings) {
  const auto [full_speed, kept_up] = Trial(relay, scenario, settings).run_at(HUGE_VAL);
  double best = kept_up ? full_speed : NAN;
  // Halving the ratio between the bounds five times leaves 14% of doubt.
  double low = full_speed / 64;
  double high = full_speed;
  for (int step = 0; !kept_up && step < 5; ++step) {
    const double rate = std::sqrt(low * high);
    const auto [reached, whole] = Trial(relay, scenario, settings).run_at(rate);
    (whole ? low : high) = rate;
    if (whole) best = std::fmax(best, reached);
  }
  return {best / 1000, full_speed / 1000};
}

Figures measure_idle(const Scenario& scenario, const RelayKind& relay, const Settings& settings) {
  Trial trial(relay, scenario, settings);
  const Usage at_start = usage(trial.pid());
  trial.run();
  std::this_thread::sleep_for(4s);  // Past the timers that the last lines started.
  const double cpu = watch_cpu(trial.pid(), 5s * settings.scale);
  const Usage after = usage(trial.pid());
  return {at_start.anonymous_mebibytes, at_start.resident_mebibytes, after.anonymous_mebibytes,
          after.resident_mebibytes, cpu};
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

Figures measure_stats_latency(const Scenario& scenario, const RelayKind& relay, const Settings& settings) {
  Trial trial(relay, scenario, settings);
  auto calls = std::async(std::launch::async, time_stats_calls, trial.relay().admin_address(),
                          sending_time * settings.scale);
  trial.run();
  const std::vector<double> times = calls.get();
  return {static_cast<double>(times.size()), percentile(times, 50), percentile(times, 99),
          percentile(times, 100)};
}

Row row_of(const auto& subject, auto measure) {
  return {subject.name, std::bind_front(measure, std::cref(subject))};
}

Row row_of_all_relays(const Scenario& scenario, auto measure) {
  Row row = row_of(scenario, measure);
  row.applies_to = [&scenario](const RelayKind& relay) {
    return scenario.only_for_this_build ? relay.spillway_binary == test::spillway_binary()
                                        : relay.can_run(scenario);
  };
  return row;
}

}  // namespace

std::vector<Study> cpu_studies(const Catalogue& catalogue) {
  Study throughput{
      .title = "Throughput, with peak memory (\"vs\" compares lines for each CPU-second)",
      .columns = {"M lines/s", "M lines/CPU-s", "Anon MiB", "Resident MiB", "% surplus lines", "% load busy"},
      .schedule = Schedule::repeated,
      .compared_column = 1};
  for (const Scenario& scenario : catalogue.throughput) {
    throughput.rows.push_back(row_of_all_relays(scenario, measure_throughput));
  }
  Study changes{"The cost of one change", {"CPU-s without", "CPU-s with", "Factor"}, Schedule::repeated};
  for (const Comparison& comparison : catalogue.comparisons) {
    changes.rows.push_back(row_of(comparison, measure_change));
  }
  return {throughput,
          changes,
          {"One-line UDP datagrams",
           {"Highest rate without loss, k/s", "The sender's limit, k/s"},
           Schedule::once,
           {row_of_all_relays(catalogue.udp_ceiling, measure_udp_ceiling)}},
          {"Idle",
           {"Anon MiB at start", "Resident", "Anon MiB after load", "Resident", "% of a core after load"},
           Schedule::once,
           {row_of_all_relays(catalogue.idle, measure_idle)}},
          {"/stats at full load",
           {"Calls", "Median ms", "99th percentile ms", "Most ms"},
           Schedule::repeated,
           {row_of(catalogue.stats_latency, measure_stats_latency)}}};
}

}  // namespace spillway::bench
