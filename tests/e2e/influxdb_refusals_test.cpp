// Bad lines of each kind among many good ones, held against what a real InfluxDB stored.

#include "e2e/common.hpp"
#include "support/influxdb.hpp"

namespace spillway::test {
namespace {

std::int64_t recent_time(std::size_t number) {
  static const auto start = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return std::chrono::nanoseconds(start.time_since_epoch()).count() + static_cast<std::int64_t>(number);
}

std::string good_line(std::size_t number) {
  return fmt::format("m,host=h{} v=1i {}", number % 10, recent_time(number));
}

struct Incident {
  explicit Incident(Environment limits = {}) : influx({"metrics"}, std::move(limits)) {
    influx.query("ALTER RETENTION POLICY autogen ON metrics DURATION 2d SHARD DURATION 1d");
    for (std::size_t number = 0; number < 10; ++number) {
      write(fmt::format("m,host=h{} w=1i {}", number, recent_time(0)));
    }
  }

  void write(const std::string& line) const {
    REQUIRE(http_call("POST", influx.url(), "/write?db=metrics", line).status == 204);
  }

  /// Sends `count` lines of which one in `every` is bad, and returns the bad ones.
  Lines send(std::size_t count, std::size_t every, const std::function<std::string(std::size_t)>& bad_line) {
    Lines lines;
    Lines bad;
    for (; count > 0; --count, ++sent) {
      lines.push_back(sent % every == every - 1 ? bad.emplace_back(bad_line(sent)) : good_line(sent));
    }
    enqueue(daemon, lines);
    daemon.admin("POST", "/flush");
    drain(daemon);
    return bad;
  }

  void check_account(std::int64_t bad) const {
    CHECK(daemon.database("lines_skipped/rejected") == bad);
    CHECK(daemon.database("lines_delivered") == static_cast<std::int64_t>(sent) - bad);
    CHECK(influx.count("m") == daemon.database("lines_delivered"));
  }

  void check_that_refusals_were_cheap() const {
    const std::string metrics = daemon.admin("GET", "/metrics").body;
    const std::string label = "request_seconds_count{database=\"metrics\"} ";
    const auto requests = std::stoll(metrics.substr(metrics.find(label) + label.size()));
    CHECK(requests <= 3 * (daemon.database("total_writes") + daemon.database("total_errors")));
  }

  void check_letters(Lines bad) const {
    check_account(std::ssize(bad));
    CHECK(std::ranges::is_permutation(dead_lines(daemon), bad));
    CHECK(daemon.database("dead_letters/lines") == std::ssize(bad));
    check_that_refusals_were_cheap();
  }

  InfluxDb influx;
  Daemon daemon{Relay{.url = influx.url(), .database = no_timer}};
  std::size_t sent = 0;
};

TEST_CASE("lines beyond retention cost exactly themselves, and evict no other letter" *
          doctest::test_suite("heavy")) {
  Incident incident;
  incident.write(fmt::format("typed v=1i {}", recent_time(0)));
  Lines bad =
      incident.send(2000, 2, [](std::size_t n) { return fmt::format("typed v=0.5 {}", recent_time(n)); });
  const Lines old =
      incident.send(500'000, 1000, [](std::size_t n) { return fmt::format("m,host=h0 v=1i {}", n); });
  bad.append_range(old);
  REQUIRE(bad.size() == 1500);
  incident.check_letters(bad);
}

TEST_CASE("lines beyond a limit on series or on a tag's values cost exactly themselves" *
          doctest::test_suite("heavy")) {
  for (const char* limit : {"INFLUXDB_DATA_MAX_SERIES_PER_DATABASE", "INFLUXDB_DATA_MAX_VALUES_PER_TAG"}) {
    CAPTURE(limit);
    Incident incident(Environment{{limit, "10"}});
    incident.check_letters(incident.send(
        100'000, 100, [](std::size_t n) { return fmt::format("m,host=new{} v=1i {}", n, recent_time(n)); }));
  }
}

TEST_CASE("new series that look like the others are counted exactly, and every other line is stored" *
          doctest::test_suite("heavy")) {
  Incident incident(Environment{{"INFLUXDB_DATA_MAX_SERIES_PER_DATABASE", "10"}});
  const Lines bad = incident.send(
      4400, 11, [](std::size_t n) { return fmt::format("m,host=new v=1i {}", recent_time(n)); });
  incident.check_account(std::ssize(bad));
  CHECK(incident.daemon.database("dead_letters/unsure") == 4400);
}

TEST_CASE("type conflicts in 20 measurements cost exactly themselves" * doctest::test_suite("heavy")) {
  Incident incident;
  for (int index = 0; index < 20; ++index) {
    incident.write(fmt::format("typed{} v=1i {}", index, recent_time(0)));
  }
  incident.check_letters(incident.send(100'000, 100, [](std::size_t n) {
    return fmt::format("typed{} v=0.5 {}", n / 100 % 20, recent_time(n));
  }));
}

}  // namespace
}  // namespace spillway::test
