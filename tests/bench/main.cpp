#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "bench/machine.hpp"
#include "bench/report.hpp"

namespace spillway::bench {
namespace {

using Names = std::vector<std::string>;

struct Options {
  Names scenarios;
  Names relays;
  Names files;
  std::string telegraf;
  std::string directory = "/var/tmp";
  bool list = false;
  Settings settings;
};

void declare(CLI::App& app, Options& options) {
  app.add_option("scenarios", options.scenarios, "Run only those whose names begin with one of these");
  app.add_flag("--list", options.list, "Print the scenarios' names and stop");
  app.add_option("--relay", options.relays, "Run only these, separated by commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"spillway", "vmagent", "telegraf", "bare-copy"}));
  app.add_option("--telegraf", options.telegraf, "Also run this Telegraf binary")->check(CLI::ExistingFile);
  app.add_option("--file", options.files,
                 "Also send this file's lines, as tcp-NAME and gzip-NAME; may repeat")
      ->type_name("PATH[:ns|us|ms|s]")
      ->allow_extra_args(false);
  app.option_defaults()->always_capture_default();
  app.add_option("--repeats", options.settings.repeats, "Runs for each median")->check(CLI::Range(1, 99));
  app.add_option("--scale", options.settings.scale, "Multiplies the amount of load")
      ->check(CLI::Range(0.01, 20.0));
  app.add_option("--directory", options.directory, "A folder on a disk, for the spools")
      ->check(CLI::ExistingDirectory);
}

bool is_chosen(const std::string& name, const Names& prefixes) {
  return prefixes.empty() ||
         std::ranges::any_of(prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); });
}

std::vector<RelayKind> chosen_relays(const Options& options) {
  std::vector relays{spillway_relay(), vmagent_relay()};
  if (!options.telegraf.empty()) relays.push_back(telegraf_relay(options.telegraf));
  relays.push_back(bare_copy_relay());
  std::erase_if(relays, [&](const RelayKind& relay) { return !is_chosen(relay.name, options.relays); });
  if (relays.empty()) throw std::runtime_error("--relay telegraf needs --telegraf BINARY");
  return relays;
}

struct Job {
  std::string name;
  std::function<void(Report&)> run;
};

std::vector<Job> chosen_jobs(const Catalogue& catalogue, const Names& prefixes) {
  std::vector<Job> jobs;
  const auto add = [&](auto measure, const auto& subject) {
    if (!is_chosen(subject.name, prefixes)) return;
    jobs.push_back({subject.name, [measure, &subject](Report& report) { (report.*measure)(subject); }});
  };
  for (const Scenario& scenario : catalogue.throughput) add(&Report::throughput, scenario);
  for (const Comparison& comparison : catalogue.comparisons) add(&Report::compare, comparison);
  add(&Report::udp_ceiling, catalogue.udp_ceiling);
  add(&Report::idle, catalogue.idle);
  add(&Report::stats_latency, catalogue.stats_latency);
  if (jobs.empty()) throw std::runtime_error("no scenario has such a name; see --list");
  return jobs;
}

int run(Options& options) {
  const Catalogue catalogue(options.files);
  const std::vector<Job> jobs = chosen_jobs(catalogue, options.scenarios);
  if (options.list) {
    for (const Job& job : jobs) fmt::print("{}\n", job.name);
    return 0;
  }
  keep_files_in(options.directory);
  raise_descriptor_limit();
  options.settings.relay_core = claim_cores();
  Report report(chosen_relays(options), options.settings);
  fmt::print("{}; the relay on one core, the load on another; medians of {} at scale {}.\n", processor_name(),
             options.settings.repeats, options.settings.scale);
  for (const Job& job : jobs) job.run(report);
  return report.failed() ? 1 : 0;
}

}  // namespace
}  // namespace spillway::bench

int main(int argc, char** argv) try {
  CLI::App app("Sends the same lines through spillway and other relays, and prints what each costs.");
  spillway::bench::Options options;
  declare(app, options);
  CLI11_PARSE(app, argc, argv);
  return run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "spillway_bench: %s\n", error.what());
  return 1;
}
