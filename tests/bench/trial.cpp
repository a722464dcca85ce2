#include "bench/trial.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <stdexcept>
#include <thread>

#include "bench/machine.hpp"

namespace spillway::bench {
namespace {

// The last lines wait for the relay's flush timer, which says nothing about its speed. So the rate is
// taken over this share of them. CPU time is taken over all.
constexpr double timed_share = 0.8;

std::uint64_t scaled(std::uint64_t count, double factor) {
  return static_cast<std::uint64_t>(std::ceil(static_cast<double>(count) * factor));
}

}  // namespace

Trial::Trial(const RelayKind& kind, const Scenario& scenario, const Settings& settings)
    : kind_(kind),
      scenario_(scenario),
      amount_{sending_time * settings.scale, scaled(scenario.bytes, settings.scale)},
      upstream_(scenario.backlog),
      // Pinned before it starts, so that it sizes its thread pools for one core.
      relay_(kind.start(
          {scenario, upstream_.url(), {.wrapper = {"taskset", "-c", std::to_string(settings.relay_core)}}})) {
  await_rest();
}

Throughput Trial::run() {
  Seconds cpu_at_start = relay_cpu();
  Sent sent = send_load(scenario_, relay_->address(), amount_);
  if (scenario_.backlog) {
    await_rest();
    cpu_at_start = relay_cpu();
    sent.start = Clock::now();
    const Seconds own_cpu = cpu_time(::getpid());
    upstream_.release();
    await_records(records_in(sent));
    sent.busy = (cpu_time(::getpid()) - own_cpu) / (Clock::now() - sent.start);
  }

  const std::uint64_t records = records_in(sent);
  if (await_records(records)) await_rest();
  if (upstream_.records() != records) {
    throw std::runtime_error(fmt::format("{} records were sent and {} arrived. The relay's log:\n{}", records,
                                         upstream_.records(), relay_->process().errors()));
  }

  const Seconds cpu = relay_cpu() - cpu_at_start;
  const Seconds time = upstream_.time_of(scaled(records, timed_share)) - sent.start;
  const auto lines = static_cast<double>(sent.lines);
  return {.lines_a_second = lines * timed_share / time.count(),
          .lines_a_cpu_second = lines / cpu.count(),
          .cpu_seconds = cpu.count(),
          .peak_bytes = static_cast<double>(relay_->process().peak_memory()),
          .load_busy = sent.busy};
}

std::pair<double, bool> Trial::run_at(double datagrams_a_second) {
  const Sent sent = send_load(scenario_, relay_->address(), {amount_.time, 0, datagrams_a_second});
  const bool whole = udp_queue(relay_->address()).value().dropped == 0 && await_records(records_in(sent));
  return {static_cast<double>(sent.lines) / sent.time.count(), whole};
}

Seconds Trial::relay_cpu() const {
  return cpu_time(relay_->process().pid());
}

std::uint64_t Trial::records_in(const Sent& sent) const {
  return kind_.splits_fields ? sent.fields : sent.lines;
}

bool Trial::await_records(std::uint64_t count) const {
  const auto last_arrival = [this, start = Clock::now()] {
    return upstream_.records() == 0 ? start : std::max(start, upstream_.time_of(upstream_.records()));
  };
  test::wait_until(
      "the lines to arrive",
      [&] { return upstream_.records() >= count || Clock::now() > last_arrival() + 10s; }, 1h);
  return upstream_.records() >= count;
}

// Work that is still under way, such as starting up or freeing the spool, belongs to what came before.
void Trial::await_rest() const {
  test::wait_until("the relay to come to rest", [this] {
    const Seconds before = relay_cpu();
    std::this_thread::sleep_for(50ms);
    return relay_cpu() - before < 1ms;
  });
}

}  // namespace spillway::bench
