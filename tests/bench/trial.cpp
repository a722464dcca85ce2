#include "bench/trial.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <stdexcept>
#include <thread>

#include "bench/machine.hpp"
#include "bench/peak.hpp"
#include "bench/spillway.hpp"

namespace spillway::bench {
namespace {

// The last lines wait for the relay's flush timer, which says nothing about its speed. So the rate is
// taken over this share of them. CPU time is taken over all.
constexpr double timed_share = 0.8;

}  // namespace

Trial::Trial(const RelayKind& kind, const Scenario& scenario, const Settings& settings)
    : kind_(kind),
      scenario_(scenario),
      amount_{sending_time * settings.scale, settings.scaled(scenario.bytes)},
      upstream_(scenario.backlog),
      relay_(kind.start({scenario, upstream_.url(), settings})) {
  if (!scenario.watcher.empty()) watcher_.emplace(begin_watching(relay_->admin_address(), scenario.watcher));
  await_rest(pid());
}

Throughput Trial::run() {
  Peak anonymous([this] { return usage(pid()).anonymous_mebibytes; });
  Seconds cpu_at_start = cpu_time(pid());
  Sent sent = send_load(scenario_, relay_->address(), amount_);
  if (scenario_.backlog) {
    await_rest(pid());
    cpu_at_start = cpu_time(pid());
    sent.start = Clock::now();
    const Seconds own_cpu = cpu_time(::getpid());
    upstream_.release();
    await_records(records_in(sent));
    sent.busy = (cpu_time(::getpid()) - own_cpu) / (Clock::now() - sent.start);
  }

  const std::uint64_t records = records_in(sent);
  if (await_records(records)) await_rest(pid());
  if (upstream_.records() < records) {
    throw std::runtime_error(fmt::format("{} records were sent and {} arrived. The relay's log:\n{}", records,
                                         upstream_.records(), relay_->process().errors()));
  }

  const Seconds cpu = cpu_time(pid()) - cpu_at_start;
  const auto timed_records =
      static_cast<std::uint64_t>(std::ceil(static_cast<double>(records) * timed_share));
  const Seconds time = upstream_.time_of(timed_records) - sent.start;
  const auto lines = static_cast<double>(sent.volume.lines);
  return {.lines_a_second = lines * timed_share / time.count(),
          .lines_a_cpu_second = lines / cpu.count(),
          .cpu_seconds = cpu.count(),
          .anonymous_mebibytes = anonymous.finish(),
          .resident_mebibytes = static_cast<double>(relay_->process().peak_memory()) / (1 << 20),
          .surplus = static_cast<double>(upstream_.records() - records) / static_cast<double>(records),
          .load_busy = sent.busy};
}

std::pair<double, bool> Trial::run_at(double datagrams_a_second) {
  const Sent sent = send_load(scenario_, relay_->address(), {amount_.time, 0, datagrams_a_second});
  const bool whole = udp_queue(relay_->address()).value().dropped == 0 && await_records(records_in(sent));
  return {static_cast<double>(sent.volume.lines) / sent.time.count(), whole};
}

std::uint64_t Trial::records_in(const Sent& sent) const {
  return scenario_.replicas * (kind_.splits_fields ? sent.volume.fields : sent.volume.lines);
}

bool Trial::await_records(std::uint64_t count) const {
  const auto last_arrival = [this, start = Clock::now()] {
    return upstream_.records() == 0 ? start : std::max(start, upstream_.time_of(upstream_.records()));
  };
  const auto is_over = [&] {
    if (upstream_.records() >= count || Clock::now() > last_arrival() + 10s) return true;
    // Waiting out the timer would double the length of a run.
    if (Clock::now() > last_arrival() + 50ms) relay_->flush();
    return false;
  };
  test::wait_until("the lines to arrive", is_over, 1h);
  return upstream_.records() >= count;
}

}  // namespace spillway::bench
