// What bad lines cost against a real InfluxDB that is 100 ms away, and whether they are counted rightly.

#include <fmt/format.h>

#include <map>
#include <thread>

#include "bench/load.hpp"
#include "bench/peak.hpp"
#include "bench/studies.hpp"
#include "support/influxdb.hpp"
#include "support/slow_link.hpp"

namespace spillway::bench {
namespace {

enum class Flaw { none, beyond_retention, too_many_tag_values, too_many_series, type_conflict };

constexpr std::uint64_t measurements = 20;
constexpr std::uint64_t hosts = 50;
constexpr std::uint64_t known_series = measurements * hosts;
// Each write has one bad line.
constexpr std::uint64_t lines_in_a_write = 100;
constexpr std::uint64_t writes_a_second = 100;

// An InfluxDB that keeps a day, and already has all the series and tag values that its limits allow.
class StrictInfluxDb {
 public:
  explicit StrictInfluxDb(Flaw flaw) : flaw_(flaw), server_({database_name(0)}, limits(flaw)) {
    server_.query(
        fmt::format("ALTER RETENTION POLICY autogen ON {} DURATION 1d SHARD DURATION 1h", database_name(0)));
    std::string seeds;
    while (next_number_ < known_series) seeds += good_line();
    const test::Response response =
        test::http_call("POST", server_.url(), "/write?db=" + database_name(0), seeds);
    if (response.status != 204) {
      throw std::runtime_error("InfluxDB refused the first lines: " + response.body);
    }
  }

  std::string authority() const { return server_.url().substr(std::string_view("http://").size()); }

  std::string next_write(std::uint64_t write) {
    std::string text;
    for (std::uint64_t line = 0; line < lines_in_a_write; ++line) {
      text += line == lines_in_a_write / 2 ? bad_line(write % measurements) : good_line();
    }
    return text;
  }

  // Neither of these counts what the constructor wrote.
  double requests() const {
    const test::Json variables(test::http_call("GET", server_.url(), "/debug/vars").body);
    return static_cast<double>(variables["httpd:" + authority()]["values/writeReq"].number() - 1);
  }

  double lines_stored() const {
    std::int64_t lines = 0;
    for (std::uint64_t at = 0; at < measurements; ++at) {
      lines += server_.count(fmt::format("m{}", at), database_name(0));
    }
    return static_cast<double>(lines) - known_series;
  }

 private:
  static test::Environment limits(Flaw flaw) {
    if (flaw == Flaw::too_many_tag_values) {
      return {{"INFLUXDB_DATA_MAX_VALUES_PER_TAG", std::to_string(hosts)}};
    }
    return {{"INFLUXDB_DATA_MAX_SERIES_PER_DATABASE", std::to_string(known_series)}};
  }

  std::string line(std::uint64_t measurement, std::uint64_t host, std::string_view value,
                   std::chrono::hours age = {}) {
    const std::chrono::nanoseconds time = (start_ - age).time_since_epoch();
    return fmt::format("m{},host=h{} v={} {}\n", measurement, host, value, time.count() + next_number_++);
  }

  std::string good_line() {
    return line(next_number_ % measurements, next_number_ / measurements % hosts, "1.5");
  }

  std::string bad_line(std::uint64_t measurement) {
    switch (flaw_) {
      case Flaw::beyond_retention:
        return line(measurement, 0, "1.5", 48h);
      case Flaw::too_many_tag_values:
      case Flaw::too_many_series:
        return line(measurement, next_number_, "1.5");
      case Flaw::type_conflict:
        return line(measurement, 0, R"("off")");
      case Flaw::none:
        break;
    }
    return good_line();
  }

  Flaw flaw_;
  test::InfluxDb server_;
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
  std::uint64_t next_number_ = 0;
};

// Requests come first.
Figures send_flawed_lines(Flaw flaw, const Build& build) {
  StrictInfluxDb server(flaw);
  const test::SlowLink link(server.authority(), {.latency = 100ms});
  const Spillway relay(build, default_configuration(link.url()));
  Peak backlog([&] { return relay.counter("lines_pending"); }, 50ms);

  const auto socket = test::Socket::connect(relay.address());
  const std::uint64_t writes = build.settings.scaled(8 * writes_a_second);
  std::uint64_t written = 0;
  send_steadily(
      writes_a_second, [&] { return written < writes; },
      [&](std::uint64_t) { socket.send(server.next_write(written++)); });
  // A relay that has kept up needs a flush interval and a few requests more.
  const auto is_busy = [&] {
    return relay.counter("lines_received") < static_cast<double>(writes * lines_in_a_write) ||
           relay.counter("lines_pending") > 0;
  };
  for (const auto in_time = lasting(5s); in_time() && is_busy();) std::this_thread::sleep_for(50ms);

  return {server.requests(),
          flaw == Flaw::none ? 0 : static_cast<double>(writes),
          relay.counter("lines_skipped/rejected"),
          relay.counter("dead_letters/unsure"),
          relay.counter("lines_delivered"),
          server.lines_stored(),
          backlog.finish(),
          relay.counter("lines_pending")};
}

}  // namespace

std::vector<Study> refusal_studies() {
  // Clean traffic runs once for each build, whichever rows are chosen.
  const auto clean_runs = std::make_shared<std::map<std::string, Figures>>();
  const auto row = [clean_runs](std::string name, Flaw flaw) {
    return build_row(std::move(name), [clean_runs, flaw](const Build& build) {
      Figures& clean = (*clean_runs)[build.binary];
      if (clean.empty()) clean = send_flawed_lines(Flaw::none, build);
      Figures figures = flaw == Flaw::none ? clean : send_flawed_lines(flaw, build);
      figures.insert(figures.begin() + 1, figures.front() / clean.front());
      return figures;
    });
  };
  return {{"10,000 lines a second, 1% of them bad, into InfluxDB 100 ms away",
           {"Requests", "Times clean", "Bad lines", "Rejected", "Unsure", "Delivered", "Stored",
            "Largest backlog", "Left after 5 s"},
           Schedule::once,
           {row("bad-none", Flaw::none), row("bad-retention", Flaw::beyond_retention),
            row("bad-tag-values", Flaw::too_many_tag_values), row("bad-series", Flaw::too_many_series),
            row("bad-conflicts", Flaw::type_conflict)}}};
}

}  // namespace spillway::bench
