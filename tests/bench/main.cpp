#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "bench/machine.hpp"
#include "bench/report.hpp"
#include "bench/studies.hpp"

namespace spillway::bench {
namespace {

using Names = std::vector<std::string>;

struct Options {
  Names rows;
  Names relays;
  Names files;
  std::string baseline;
  std::string telegraf;
  std::string directory = "/var/tmp";
  bool list = false;
  Settings settings;
};

void declare(CLI::App& app, Options& options) {
  app.add_option("rows", options.rows, "Run only these groups, and the rows whose names begin like these");
  app.add_flag("--list", options.list, "Print each row's group and name, and stop");
  app.add_option("--baseline", options.baseline, "Also run this spillway binary, and print the ratios")
      ->check(CLI::ExistingFile);
  app.add_flag(
      "--avx2", options.settings.avx2_alone,
      "Keep spillway and the baseline from AVX-512 in Highway, simdjson, glibc and the spool's checksum. "
      "ISA-L's gzip and the other relays are not held");
  app.add_option("--relay", options.relays, "Run only these, separated by commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"spillway", "baseline", "vmagent", "telegraf", "bare-copy"}));
  app.add_option("--telegraf", options.telegraf, "Also run this Telegraf binary")->check(CLI::ExistingFile);
  app.add_option("--file", options.files,
                 "Also send this file's lines, as tcp-NAME and gzip-NAME; may repeat")
      ->type_name("PATH[:ns|us|ms|s]")
      ->allow_extra_args(false);
  app.option_defaults()->always_capture_default();
  app.add_option("--repeats", options.settings.repeats, "Runs for each median in the group cpu")
      ->check(CLI::Range(1, 99));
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
  std::vector relays{spillway_relay("spillway", test::spillway_binary())};
  if (!options.baseline.empty()) {
    relays.push_back(spillway_relay(std::string(baseline_name), std::filesystem::absolute(options.baseline)));
  }
  relays.push_back(vmagent_relay());
  if (!options.telegraf.empty()) relays.push_back(telegraf_relay(options.telegraf));
  relays.push_back(bare_copy_relay());
  std::erase_if(relays, [&](const RelayKind& relay) { return !is_chosen(relay.name, options.relays); });
  if (relays.empty()) throw std::runtime_error("that relay needs --baseline BINARY or --telegraf BINARY");
  return relays;
}

std::vector<Study> chosen_studies(const Catalogue& catalogue, const Names& names) {
  const std::vector<std::pair<std::string, std::vector<Study>>> groups{
      {"cpu", cpu_studies(catalogue)},
      {"refusals", refusal_studies()},
      {"databases", database_studies(*catalogue.host)},
      {"series", series_studies()},
      {"sending", sending_studies(*catalogue.host)},
      {"disk", disk_studies(*catalogue.host)}};
  std::vector<Study> chosen;
  for (const auto& [group, studies] : groups) {
    const bool whole_group = std::ranges::contains(names, group);
    for (Study study : studies) {
      study.group = group;
      std::erase_if(study.rows, [&](const Row& row) { return !whole_group && !is_chosen(row.name, names); });
      if (!study.rows.empty()) chosen.push_back(std::move(study));
    }
  }
  if (chosen.empty()) throw std::runtime_error("no group or row has such a name; see --list");
  return chosen;
}

int run(Options& options) {
  const Catalogue catalogue(options.files);
  const std::vector<Study> studies = chosen_studies(catalogue, options.rows);
  if (options.list) {
    for (const Study& study : studies) {
      for (const Row& row : study.rows) fmt::print("{:11}{}\n", study.group, row.name);
    }
    return 0;
  }
  keep_files_in(options.directory);
  raise_descriptor_limit();
  options.settings.relay_core = claim_cores();
  Report report(chosen_relays(options), options.settings);
  fmt::print("{}{}; the relay on one core, the load on another; scale {}.\n", processor_name(),
             options.settings.avx2_alone ? ", spillway held to AVX2" : "", options.settings.scale);
  for (const Study& study : studies) report.add(study);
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
  std::cerr << "spillway_bench: " << error.what() << '\n';
  return 1;
}
