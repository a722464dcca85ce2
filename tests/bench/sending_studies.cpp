// Servers and links that are slower than the relay.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <span>
#include <thread>

#include "bench/load.hpp"
#include "bench/machine.hpp"
#include "bench/paced_server.hpp"
#include "bench/peak.hpp"
#include "bench/statistics.hpp"
#include "bench/studies.hpp"
#include "support/slow_link.hpp"

namespace spillway::bench {
namespace {

constexpr std::size_t write_bytes = 64 << 10;

// As InfluxDB 3, which answers when it flushes its log.
std::optional<Seconds> at_each_full_second(const Work& /*work*/) {
  return 1s - Clock::now().time_since_epoch() % 1s;
}

std::optional<Seconds> a_tenth_of_a_second_away(const Work& /*work*/) {
  return 100ms;
}

constexpr std::size_t server_workers = 4;

Seconds working_time(const Work& work) {
  return 20ms + 5us * work.lines;
}

// With more requests than workers, it gets less done in all.
std::optional<Seconds> slowing_under_load(const Work& work) {
  const double overload = std::max(1.0, static_cast<double>(work.requests) / server_workers);
  return working_time(work) * overload * overload;
}

std::optional<Seconds> throttling_under_load(const Work& work) {
  return work.requests > server_workers ? std::nullopt : std::optional(working_time(work));
}

// 40,000 lines a second, however many requests bring them.
std::optional<Seconds> one_after_another(const Work& work) {
  return work.busy_for + 25us * work.lines;
}

struct Flow {
  double lines_a_second = 0;
  // In the second half of the run, when the relay has found its level.
  double settled_lines_a_second = 0;
  double percent_repeated = 0;
  double anonymous_mebibytes = 0;
};

// Keeps a backlog waiting that is three times what 16 full requests hold.
Flow measure_flow(const Corpus& host, const Pace& pace, Seconds half, const Build& build,
                  const std::string& database_keys = {}) {
  constexpr std::uint64_t backlog = 600'000;
  LineStream stream(host, write_bytes);
  PacedServer server(stream, pace);
  server.start();
  Spillway relay(build, default_configuration(server.url(), database_keys));
  Peak anonymous([&] { return usage(relay.pid()).anonymous_mebibytes; });
  const auto socket = test::Socket::connect(relay.address());

  half *= build.settings.scale;
  const auto start = Clock::now();
  while (Clock::now() < start + 2 * half) {
    const bool has_room = stream.taken().lines < server.distinct_lines() + backlog;
    has_room ? socket.send(stream.next()) : std::this_thread::sleep_for(1ms);
  }

  const std::vector<Clock::time_point> times = server.times_stored();
  const auto rate_from = [&](Seconds from) {
    const auto is_within = [&](Clock::time_point time) {
      return time - start > from && time - start <= 2 * half;
    };
    return static_cast<double>(std::ranges::count_if(times, is_within)) / (2 * half - from).count();
  };
  return {rate_from(0s), rate_from(half), server.percent_repeated(), anonymous.finish()};
}

Figures measure_latency(const Corpus& host, const Pace& pace, Seconds half, const Build& build) {
  const Flow flow = measure_flow(host, pace, half, build);
  return {flow.lines_a_second / 1000, flow.settled_lines_a_second / 1000, flow.percent_repeated,
          flow.anonymous_mebibytes};
}

constexpr std::array fixed_limits{1, 2, 4, 8, 16};

// The relay still chooses its level below each limit; it has no setting that forces one.
Figures measure_overload(const Corpus& host, const Pace& pace, const Build& build) {
  const auto rate = [&](const std::string& keys) -> double {
    if (!build.accepts(default_configuration("http://127.0.0.1", keys))) return NAN;
    return measure_flow(host, pace, 2500ms, build, keys).settled_lines_a_second / 1000;
  };
  // The search for a level is part of what the default gets. The fixed ones are measured once they are
  // steady.
  Figures figures{measure_flow(host, pace, 15s, build).lines_a_second / 1000};
  double best = NAN;
  for (const int limit : fixed_limits) {
    figures.push_back(rate(fmt::format("max_in_flight: {}", limit)));
    best = std::fmax(best, figures.back());
  }
  figures.push_back(100 * figures.front() / best);
  return figures;
}

void send_until(std::uint64_t lines, LineStream& stream, const test::Socket& socket) {
  while (stream.taken().lines < lines) {
    std::string write;
    while (stream.taken().lines < lines && write.size() < write_bytes) write += stream.next();
    socket.send(write);
  }
}

double seconds_between(Clock::time_point start, Clock::time_point end) {
  return Seconds(end - start).count();
}

// The outage lasts only as long as it takes to send the backlog, so the retry delay is still short.
Figures measure_catching_up(const Corpus& host, const Build& build) {
  constexpr std::uint64_t lines_a_second = 2000;
  LineStream stream(host, 0);
  PacedServer server(stream, one_after_another);
  Spillway relay(build, default_configuration(server.url()));
  const auto socket = test::Socket::connect(relay.address());
  const std::uint64_t backlog = build.settings.scaled(600 * lines_a_second);
  send_until(backlog, stream, socket);
  test::wait_until("the backlog to be spooled",
                   [&] { return relay.counter("lines_received") >= static_cast<double>(backlog); });

  server.start();
  const auto back = Clock::now();
  std::vector<Clock::time_point> times_sent;
  const auto in_time = lasting(5min);
  const auto is_behind = [&] { return in_time() && server.distinct_lines() < backlog; };
  send_steadily(lines_a_second, is_behind, [&](std::uint64_t) {
    times_sent.push_back(Clock::now());
    socket.send(stream.next());
  });
  server.await_lines(stream.taken().lines);

  const std::vector<Clock::time_point> times = server.times_stored();
  const auto fresh = std::span(times).subspan(backlog);
  std::vector<double> waits;
  for (std::size_t at = 0; at < fresh.size(); ++at) {
    waits.push_back(seconds_between(times_sent.at(at), fresh[at]));
  }
  return {seconds_between(back, std::ranges::min(fresh)), percentile(waits, 50), percentile(waits, 99),
          seconds_between(back, std::ranges::max(std::span(times).first(backlog))),
          server.percent_repeated()};
}

struct Crossing {
  double bytes = 0;
  double seconds = 0;
  double seconds_for_new_point = 0;
};

// About a minute's worth at 8 kB/s, so that a request of the usual size would time out.
Crossing cross_link(const Corpus& host, const Build& build, test::LinkOptions options) {
  LineStream stream(host, 0);
  PacedServer server(stream, at_once);
  server.start();
  const test::SlowLink link(server.authority(), options);
  // By default only a server on loopback goes without gzip.
  Spillway relay(build, default_configuration(link.url(), "write_opts: {gzip: true}"));
  const auto socket = test::Socket::connect(relay.address());

  const auto start = Clock::now();
  send_until(build.settings.scaled(12'000), stream, socket);
  if (options.bytes_per_second > 0) std::this_thread::sleep_for(10s * build.settings.scale);
  const auto new_point_sent = Clock::now();
  socket.send(stream.next());
  server.await_lines(stream.taken().lines);
  test::wait_until("the relay to finish", [&] { return relay.counter("lines_pending") == 0; }, 5min);
  return {static_cast<double>(link.bytes_carried()), seconds_between(start, Clock::now()),
          seconds_between(new_point_sent, server.times_stored().back())};
}

// The bytes needed are those that the same build sends over a fast link.
Figures measure_slow_link(const Corpus& host, const Build& build) {
  const double needed = cross_link(host, build, {}).bytes;
  const Crossing slow = cross_link(host, build, {.bytes_per_second = 8000, .latency = 100ms});
  return {needed / 1000, slow.bytes / 1000, slow.bytes / needed, slow.seconds_for_new_point, slow.seconds};
}

}  // namespace

std::vector<Study> sending_studies(const Corpus& host) {
  const auto row = [&host](std::string name, auto measure, auto... arguments) {
    return build_row(std::move(name), std::bind_front(measure, std::cref(host), arguments...));
  };
  std::vector<std::string> limits{"Default"};
  for (const int limit : fixed_limits) limits.push_back(fmt::format("At most {}", limit));
  limits.emplace_back("Default, % of best");
  return {{"Servers that answer late",
           {"k lines/s", "In the second half", "% sent twice", "Anon MiB"},
           Schedule::once,
           {row("server-each-second", measure_latency, at_each_full_second, 8s),
            row("server-100ms", measure_latency, a_tenth_of_a_second_away, 3s)}},
          {"Servers with four workers: k lines/s for each max_in_flight",
           limits,
           Schedule::once,
           {row("server-slows-down", measure_overload, slowing_under_load),
            row("server-429", measure_overload, throttling_under_load)}},
          {"New lines behind ten minutes of backlog, in seconds",
           {"First new line", "Median wait", "99th percentile", "Backlog gone", "% sent twice"},
           Schedule::side_by_side,
           {row("fresh-lines", measure_catching_up)}},
          {"A link of 8 kB/s",
           {"kB needed", "kB carried", "Factor", "New point, s", "All sent, s"},
           Schedule::side_by_side,
           {row("slow-link", measure_slow_link)}}};
}

}  // namespace spillway::bench
