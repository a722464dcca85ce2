// The fault test: kills the daemon and troubles its upstream, then asks the judge what became of each line.

#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <set>

#include "chaos/faulty_upstream.hpp"
#include "chaos/log_pipe.hpp"
#include "chaos/traffic.hpp"
#include "support/daemon.hpp"
#include "support/disk_stall.hpp"

namespace spillway::test::chaos {
namespace {

using Clock = std::chrono::steady_clock;

// Small spools, so that segments are freed and reused all the time. Those of `tcp`, `lossy` and `paired`
// often fill. The judge needs every dead letter, so none is evicted.
std::string configuration(const std::string& url, const std::string& second_url) {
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
  dead_letter_bytes: 4GiB
  write_opts: {timeout_ms: 300}
databases:
  tcp: {spool: {max_bytes: 128KiB}}
  unix: {spool: {max_bytes: 2MiB, fsync: interval}, write_opts: {gzip: true}}
  udp: {spool: {max_bytes: 2MiB}}
  unixgram: {spool: {max_bytes: 2MiB}}
  lossy: {spool: {max_bytes: 128KiB, when_full: drop_oldest}}
  paired: {connection: [main, second], spool: {max_bytes: 128KiB}}
  "*": {spool: {max_bytes: 2MiB}}
connections:
  main: {url: ")" +
         url + "\"}\n  second: {url: \"" + second_url + "\"}\n";
}

std::set<std::string> database_names() {
  std::set<std::string> names;
  for (const Source& source : sources) names.emplace(source.database);
  return names;
}

// So that the judge can also hear a build that lacks some counters.
std::int64_t number_or_zero(const Json& json, const std::string& path) {
  return json.has(path) ? json[path].number() : 0;
}

Counters counters_of(const Json& database) {
  return {.recovered = database["lines_recovered"].number(),
          .received = database["lines_received"].number(),
          .delivered = database["lines_delivered"].number(),
          .pending = database["lines_pending"].number(),
          .rejected = database["lines_skipped/rejected"].number(),
          .expired = database["lines_skipped/expired"].number(),
          .lifetime_delivered = number_or_zero(database, "lifetime/lines_delivered")};
}

/// One server, with the judge of what it got.
struct Site {
  Site(std::string connection_name, std::set<std::string> database_names, Dice dice)
      : connection(std::move(connection_name)), databases(std::move(database_names)), upstream(judge, dice) {}

  std::string name_in_stats(const std::string& database) const {
    return database == paired_database ? database + '@' + connection : database;
  }

  std::string connection;
  std::set<std::string> databases;
  Judge judge;
  FaultyUpstream upstream;
};

class Trial {
 public:
  explicit Trial(std::uint64_t seed) : dice_(seed) {}

  /// Returns whether the judge found nothing.
  bool run(std::chrono::seconds duration) {
    for (const auto end = Clock::now() + duration; Clock::now() < end;) live_and_die();
    const Json last_stats = heal();
    for (Site& site : sites_) read_dead_letters(site, last_stats);
    const std::array services{sites_[0].upstream.finish(), sites_[1].upstream.finish()};
    fmt::print("{} kills, {} stops, {} stalls of the disk and {} of the log, {} replies from /stats\n",
               kills_, stops_, disk_stalls_, log_stalls_, replies_);
    sites_[0].judge.compare_with_replica(sites_[1].judge);
    sites_[1].judge.compare_with_replica(sites_[0].judge);
    const bool first_passed = announce(sites_[0], services[0]);
    return announce(sites_[1], services[1]) && first_passed;
  }

 private:
  void live_and_die() {
    end_life(live());
    disk_.end();
    log_.stall({});
  }

  void end_life(Ending ending) {
    for (Site& site : sites_) site.judge.life_ended(ending);
  }

  Ending live() {
    daemon_.start();
    Traffic traffic(stats(), sites_[0].judge, sites_[1].judge, dice_);
    const auto end = Clock::now() + dice_.milliseconds(20, dice_.one_in(3) ? 4000 : 2000);
    // The kill follows the last reply at once, to catch lines that were counted before they were safe.
    do {
      for (Site& site : sites_) site.upstream.tick();
      stall_now_and_then();
      std::this_thread::sleep_for(dice_.milliseconds(1, 40));
      traffic.observe(stats());
    } while (Clock::now() < end);

    traffic.stop();
    if (kills_ == 0 || !dice_.one_in(8)) {
      daemon_.kill();
      ++kills_;
      return Ending::killed;
    }
    disk_.end();  // Else lines that are not yet spooled could be given up, which changes the exit code.
    daemon_.stop();
    ++stops_;
    return Ending::stopped;
  }

  void stall_now_and_then() {
    if (dice_.one_in(100)) {
      log_.stall(dice_.milliseconds(200, 1500));
      ++log_stalls_;
    }
    if (dice_.one_in(100)) {
      disk_.set(dice_.milliseconds(0, 200), dice_.milliseconds(0, 400));
      ++disk_stalls_;
    } else if (dice_.one_in(15)) {
      disk_.end();
    }
  }

  /// Returns the last reply from `/stats`.
  Json heal() {
    for (Site& site : sites_) site.upstream.heal();
    daemon_.start();
    wait_until(
        "the backlog to drain",
        [this] {
          return std::ranges::all_of(stats()["databases"].items(), [](const Json& database) {
            return database["lines_pending"].number() == 0;
          });
        },
        5min);
    Json last = stats();
    daemon_.stop();
    end_life(Ending::stopped);
    return last;
  }

  Json stats() {
    const Response response = daemon_.admin("GET", "/stats");
    if (response.status != 200) throw std::runtime_error("/stats failed: " + response.body);
    Json reply(response.body);
    ++replies_;
    try {
      check_sums(reply);
    } catch (const std::runtime_error& error) {
      sites_[0].judge.report(Offence::wrong_sums, error.what());
    }
    for (Site& site : sites_) {
      for (const std::string& database : site.databases) {
        const std::string name = site.name_in_stats(database);
        if (reply["databases"].has(name)) site.judge.counted(database, counters_of(reply["databases"][name]));
      }
    }
    return reply;
  }

  void read_dead_letters(Site& site, const Json& last_stats) const {
    for (const std::string& database : site.databases) {
      const std::string name = site.name_in_stats(database);
      const Finished listing = daemon_.command({"spool", name, "--dead"});
      if (listing.exit_code != 0) throw std::runtime_error("cannot list the dead letters of " + name);
      for (const std::string& record : split_lines(listing.output)) {
        const Json letter(record);
        // A stop can cut a stream inside a string. The piece is kept, but was never a line of this database.
        if (letter["reason"].text() == "invalid") continue;
        const bool unsure = letter.has("unsure") && letter["unsure"].dump() == "true";
        site.judge.dead_letter(database, letter["line"].text(), unsure ? Certainty::unsure : Certainty::sure);
      }
      // A database from the template is listed only while it has lines, or has had some lately.
      if (!last_stats["databases"].has(name)) continue;
      const Json counts = last_stats["databases"][name]["dead_letters"];
      site.judge.letters_counted(database, Certainty::sure, counts["lines"].number());
      site.judge.letters_counted(database, Certainty::unsure, number_or_zero(counts, "unsure"));
    }
  }

  static bool announce(Site& site, const ServiceRecord& service) {
    fmt::print("\nThe server `{}`: {} requests overlapped another, and {} were overtaken\nanswers:",
               site.connection, service.overlapped, service.overtaken);
    for (const auto& [answer, count] : service.answers) fmt::print(" {} x{}", answer, count);
    const Verdict verdict = site.judge.conclude();
    constexpr std::string_view row = "{:<10}{:>10}{:>10}{:>10}{:>10}{:>10}{:>10}\n";
    fmt::print("\n\n");
    fmt::print(row, "sender", "sent", "spooled", "stored", "repeats", "dead", "unsure");
    bool exercised = true;
    for (std::size_t source = 0; source < sources.size(); ++source) {
      if (!site.databases.contains(std::string(sources[source].database))) continue;
      const auto& [sent, spooled, stored, repeats, dead, unsure] = verdict.tallies[source];
      fmt::print(row, sources[source].name, sent, spooled, stored, repeats, dead, unsure);
      exercised = exercised && spooled > 0;
    }
    fmt::print("\n");
    for (const auto& [database, expiry] : verdict.expiries) {
      if (!site.databases.contains(database)) continue;
      fmt::print(
          "{}: {} lines are missing, {} were counted as expired, and up to {} more may have been "
          "after a life's last reply\n",
          database, expiry.missing, expiry.counted, expiry.unobserved);
    }
    for (std::size_t offence = 0; offence < offence_names.size(); ++offence) {
      const auto found = verdict.findings.find(static_cast<Offence>(offence));
      const auto [count, first] = found == verdict.findings.end() ? Verdict::Finding{} : found->second;
      fmt::print("{:<16}{:>8}{}{:.300}\n", offence_names[offence], count, count > 0 ? "   first: " : "",
                 first);
    }
    if (!exercised) fmt::print("A sender had no line spooled, so this run proves nothing about it.\n");
    return exercised && verdict.findings.empty();
  }

  Dice dice_;
  std::array<Site, 2> sites_{Site("main", database_names(), dice_.split()),
                             Site("second", {std::string(paired_database)}, dice_.split())};
  DiskStall disk_;
  LogPipe log_;
  Daemon daemon_{Daemon::NotStarted{}, configuration(sites_[0].upstream.url(), sites_[1].upstream.url()),
                 disk_.applied_to({.wrapper = log_.wrapper()})};
  std::size_t kills_ = 0;
  std::size_t stops_ = 0;
  std::size_t disk_stalls_ = 0;
  std::size_t log_stalls_ = 0;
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
  std::cerr << "chaos: " << error.what() << '\n';
  return 1;
}
