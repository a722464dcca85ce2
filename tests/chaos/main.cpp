// The fault test: kills the daemon and troubles its upstream, then asks the judge what became of each line.

#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "chaos/faulty_upstream.hpp"
#include "chaos/traffic.hpp"
#include "support/daemon.hpp"

namespace spillway::test::chaos {
namespace {

using Clock = std::chrono::steady_clock;

// Small spools, so that segments are freed and reused all the time. That of `tcp` often fills.
std::string configuration(const std::string& url) {
  return R"(listeners:
  - {listen: "tcp://127.0.0.1:0", database: tcp}
  - {listen: "unix://${DIR}/stream", database: unix}
  - {listen: "udp://127.0.0.1:0", database: udp}
  - {listen: "unixgram://${DIR}/datagram", database: unixgram}
  - {listen: "http://127.0.0.1:0", sync_timeout_ms: 200}
defaults:
  connection: main
  batch_size: 100
  flush_interval_ms: 40
  base_retry_delay_ms: 5
  max_retry_delay_ms: 80
  shutdown_ms: 500
  write_opts: {timeout_ms: 300}
databases:
  tcp: {spool: {max_bytes: 128KiB}}
  unix: {spool: {max_bytes: 2MiB, fsync: interval}, write_opts: {gzip: true}}
  udp: {spool: {max_bytes: 2MiB}}
  unixgram: {spool: {max_bytes: 2MiB}}
connections:
  main: {url: ")" +
         url + "\"}\n";
}

class Trial {
 public:
  explicit Trial(std::uint64_t seed) : dice_(seed) {}

  /// Returns whether the judge found nothing.
  bool run(std::chrono::seconds duration) {
    for (const auto end = Clock::now() + duration; Clock::now() < end;) live_and_die();
    heal();
    read_dead_letters();
    fmt::print("{} kills, {} stops, {} replies from /stats\nupstream answers:", kills_, stops_, replies_);
    for (const auto& [answer, count] : upstream_.finish()) fmt::print(" {} x{}", answer, count);
    return announce(judge_.conclude());
  }

 private:
  void live_and_die() {
    daemon_.start();
    Traffic traffic(stats(), judge_, dice_);
    const auto end = Clock::now() + dice_.milliseconds(20, 2000);
    // The kill follows the last reply at once, to catch lines that were counted before they were safe.
    do {
      upstream_.tick();
      std::this_thread::sleep_for(dice_.milliseconds(1, 40));
      traffic.observe(stats());
    } while (Clock::now() < end);

    traffic.stop();
    if (kills_ > 0 && dice_.one_in(8)) {
      daemon_.stop();
      ++stops_;
    } else {
      daemon_.kill();
      ++kills_;
    }
  }

  void heal() {
    upstream_.heal();
    daemon_.start();
    wait_until("the backlog to drain", [this] {
      return std::ranges::all_of(stats()["databases"].items(), [](const Json& database) {
        return database["lines_pending"].number() == 0;
      });
    });
    daemon_.stop();
  }

  Json stats() {
    const Response response = daemon_.admin("GET", "/stats");
    if (response.status != 200) throw std::runtime_error("/stats failed: " + response.body);
    Json reply(response.body);
    ++replies_;
    try {
      check_sums(reply);
    } catch (const std::runtime_error& error) {
      judge_.report(Offence::wrong_sums, error.what());
    }
    return reply;
  }

  void read_dead_letters() {
    for (const auto& folder : std::filesystem::directory_iterator(daemon_.path("state/dead"))) {
      for (const auto& file : files_in(folder, ".jsonl")) {
        std::string records = read_file(file);
        records.erase(records.rfind('\n') + 1);  // A kill may have cut the last one short.
        for (const std::string& record : split_lines(records)) {
          judge_.dead_letter(folder.path().filename().string(), Json(record)["line"].text());
        }
      }
    }
  }

  static bool announce(const Verdict& verdict) {
    constexpr std::string_view row = "{:<10}{:>10}{:>10}{:>10}{:>10}{:>10}\n";
    fmt::print("\n\n");
    fmt::print(row, "sender", "sent", "spooled", "stored", "repeats", "dead");
    bool exercised = true;
    for (std::size_t source = 0; source < sources.size(); ++source) {
      const auto& [sent, spooled, stored, repeats, dead] = verdict.tallies[source];
      fmt::print(row, sources[source].name, sent, spooled, stored, repeats, dead);
      exercised = exercised && spooled > 0;
    }
    fmt::print("\n");
    for (std::size_t offence = 0; offence < offence_names.size(); ++offence) {
      const auto found = verdict.findings.find(static_cast<Offence>(offence));
      const auto [count, first] = found == verdict.findings.end() ? Verdict::Finding{} : found->second;
      fmt::print("{:<12}{:>8}{}{:.300}\n", offence_names[offence], count, count > 0 ? "   first: " : "",
                 first);
    }
    if (!exercised) fmt::print("A sender had no line spooled, so this run proves nothing about it.\n");
    return exercised && verdict.findings.empty();
  }

  Dice dice_;
  Judge judge_;
  FaultyUpstream upstream_{judge_, dice_.split()};
  Daemon daemon_{Daemon::NotStarted{}, configuration(upstream_.url())};
  std::size_t kills_ = 0;
  std::size_t stops_ = 0;
  std::size_t replies_ = 0;
};

}  // namespace
}  // namespace spillway::test::chaos

int main(int argc, char** argv) try {
  unsigned seconds = 60;
  std::uint64_t seed = std::random_device()();
  CLI::App app("Kills spillway and troubles its upstream, then checks that no line was lost or changed.");
  app.add_option("SECONDS", seconds, "How long the faults go on")->capture_default_str();
  app.add_option("SEED", seed, "Chooses the faults; random by default");
  CLI11_PARSE(app, argc, argv);

  fmt::print("chaos for {} s with seed {}\n", seconds, seed);
  std::fflush(stdout);
  const bool passed = spillway::test::chaos::Trial(seed).run(std::chrono::seconds(seconds));
  fmt::print("\nchaos: {:d} passed, {:d} failed\n", passed, !passed);
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "chaos: %s\n", error.what());
  return 1;
}
