#include <random>

#include "e2e/common.hpp"

namespace spillway::test {
namespace {

/// Ten random readings from each of 4,000 hosts.
Lines host_lines(std::size_t count) {
  std::mt19937 random(1);
  Lines lines;
  for (std::size_t number = 0; number < count; ++number) {
    const std::size_t host = number % 4000;
    std::string line = fmt::format(
        "cpu,hostname=host_{0},region=eu-central-{1},datacenter=eu-central-{1}a,rack={2},os=Debian12,arch="
        "x64,"
        "team=NYC,service={3},service_version=1,env=production ",
        host, host * 7 % 5, host * 31 % 100, host * 13 % 20);
    for (const char* field :
         {"user", "system", "idle", "nice", "iowait", "irq", "softirq", "steal", "guest", "wait"}) {
      line += fmt::format("usage_{}={}i,", field, random() % 101);
    }
    line.back() = ' ';
    lines.push_back(line + std::to_string(1'800'000'000'000'000'000 + number / 4000 * 10'000'000'000));
  }
  return lines;
}

void wait_until_packed(const Daemon& daemon, const Lines& lines) {
  const std::int64_t fifth = std::ssize(join_lines(lines)) / 5;
  wait_until("the backlog to take a fifth of its text", [&] {
    if (daemon.database("spool_bytes") > fifth) return false;
    const Finished usage = run({"du", "-sB1", daemon.path("state/spool/metrics")});
    return usage.exit_code == 0 && std::stoll(usage.output) <= fifth;
  });
}

TEST_CASE("a backlog that came a line at a time is packed, also by the next run, and arrives whole") {
  FakeUpstream upstream({.up = false});
  Daemon daemon({.url = upstream.url(), .listen = "unixgram://${DIR}/in.sock"});
  const Lines lines = host_lines(4000);
  const Socket sender = daemon.connect();
  for (const std::string& line : lines) sender.send(line);
  daemon.wait_for_database("lines_pending", 4000);
  daemon.kill();

  daemon.start();
  wait_until_packed(daemon, lines);
  CHECK(split_lines(daemon.command({"spool", "metrics", "--dump"}).output) == lines);
  upstream.start();
  drain(daemon);
  CHECK(upstream.lines() == lines);
}

TEST_CASE("a full spool has room again once it is packed, and holds five times its cap") {
  FakeUpstream upstream({.up = false});
  Daemon daemon({.url = upstream.url(), .database = "spool: {max_bytes: 1MiB}"});
  const Lines lines = host_lines(17'000);
  REQUIRE(join_lines(lines).size() > 5 * mebibyte);
  enqueue(daemon, lines);
  daemon.stop();

  upstream.start();
  daemon.start();
  daemon.wait_for_database("lines_delivered", 17'000);
  CHECK(without_repeats(upstream.lines()).size() == lines.size());
}

TEST_CASE("a flipped byte in a packed backlog costs one block, which is counted") {
  FakeUpstream upstream({.up = false});
  Daemon daemon({.url = upstream.url()});
  const Lines lines = host_lines(4000);
  enqueue(daemon, lines);
  wait_until_packed(daemon, lines);
  daemon.stop();
  const auto segment = files_in(daemon.path("state/spool/metrics"), ".log").at(0);
  std::string bytes = read_file(segment);
  bytes.at(bytes.size() / 2) ^= 1;
  write_file(segment, bytes);

  upstream.start();
  daemon.start();
  drain(daemon);
  const auto lost = daemon.database("lines_skipped/corrupt");
  CHECK(lost > 0);
  CHECK(lost < 250);
  CHECK(std::ssize(upstream.lines()) == 4000 - lost);
}

}  // namespace
}  // namespace spillway::test
