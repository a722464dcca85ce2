#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>

#include "admin/watching.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "config/load.hpp"
#include "generated/build_info.hpp"

namespace spillway::cli {
namespace {

constexpr int failure = 1;
constexpr int wrong_usage = 2;

using Command = int (*)(const Options&);

void declare(CLI::App& app, Options& options, Command& chosen) {
  const auto takes_config = [&](CLI::App* command) {
    command
        ->add_option("-c,--config", options.config,
                     "Default: /etc/spillway/spillway.yaml, else the built-in one")
        ->type_name("FILE");
    return command;
  };
  const auto takes_match = [&](CLI::App* command) {
    command->add_option("--match", options.match, "Only these measurements; * stands for any text")
        ->type_name("GLOB")
        ->check([](const std::string& glob) { return glob.empty() ? "it is empty" : ""; });
    return command;
  };
  const auto takes_precision = [&](CLI::App* command) {
    command->add_option("--precision", options.precision, "The unit of the timestamps")
        ->check(CLI::IsMember({"ns", "us", "ms", "s", "auto", "unset"}));
  };
  const auto add = [&](const char* name, Command command, const char* purpose) {
    return takes_config(app.add_subcommand(name, purpose))->callback([&chosen, command] {
      chosen = command;
    });
  };
  takes_config(&app)->require_subcommand(0, 1);
  app.set_version_flag("--version", std::string("spillway ") + version);

  add("check", check, "Validate the configuration, and print the settings in effect")
      ->add_flag("--connect", options.connect, "Also try each database, without writing a point");
  CLI::App* linting = add("lint", lint, "Check line protocol with the daemon's own parser");
  linting->add_option("FILE", options.files, "Default: standard input");
  takes_precision(linting);
  linting->add_flag("--dump", options.dump,
                    "Print the good lines as they would be stored; with --config, also where they would go");
  linting
      ->add_option("--listener", options.listener,
                   "With --config: act as the Nth listener. Default: the first")
      ->check(CLI::Range(1, 4096))
      ->needs("--config")
      ->type_name("N");
  CLI::App* showing =
      add("status", status, "Say whether all is well, and show rates, backlog and recent skips");
  showing->add_flag("--watch", options.watch, "Show it anew every second, until Ctrl-C");
  showing->add_flag("--json", options.json, "Print /stats; with --watch, one object to a line");
  CLI::App* ranking = add("top", top, "Show the largest measurements, with their series and senders");
  ranking->add_option("--seconds", options.seconds, "How long to watch")
      ->default_val(usual_top_duration.count())
      ->check(CLI::Range(1, static_cast<int>(max_top_duration.count())));
  ranking->add_flag("--json", options.json, "Print the daemon's answer as it is");
  takes_match(add("tap", tap, "Print lines as they pass through the running daemon"));
  CLI::App* sending = add("send", send, "Load files of line protocol through the running daemon");
  sending->add_option("FILE", options.files, "Plain or gzipped; - is standard input")->required();
  sending->add_option("--database", options.database, "For lines before any # CONTEXT-DATABASE: comment")
      ->type_name("NAME");
  takes_precision(sending);
  add("health", health, "Exit with 0 if the running daemon is alive");
  add("reload", reload, "Have the running daemon read its configuration again")
      ->add_option("--admin", options.admin, "Where its admin endpoint is now, if the file moves it")
      ->type_name("ADDRESS");
  add("flush", flush, "Have the running daemon send what waits")
      ->add_option("DATABASE", options.database, "Default: all");
  CLI::App* replaying =
      add("replay", replay, "Have the running daemon queue a database's dead letters again");
  takes_match(replaying)->add_option("DATABASE", options.database)->required();
  replaying->add_flag("--dry-run", options.dry_run, "Only say what would happen");
  CLI::App* purging = add("purge", purge, "Have the running daemon drop a database's backlog for good");
  purging->add_option("DATABASE", options.database)->required();
  purging->add_flag("--yes", options.yes, "Without this, only say how many lines would be dropped");
  CLI::App* listing = add("spool", spool, "List what is on disk, and where; needs no daemon");
  listing->add_option("DATABASE", options.database, "Default: all");
  listing->add_flag("--dump", options.dump, "Print the waiting lines")
      ->excludes(listing->add_flag("--dead", options.dead, "Print the dead letters"));
}

int dispatch(int argc, char** argv) {
  CLI::App app(
      "Spools InfluxDB line protocol and delivers it in batches. Without a command, runs the daemon.",
      "spillway");
  Options options;
  Command command = run;
  declare(app, options, command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : wrong_usage;
  }

  const auto report = [&](std::string_view lines) {
    while (!lines.empty()) {
      const std::string_view line = take_until(lines, '\n');
      if (command == run) {
        spdlog::error("{}", line);
      } else {
        fmt::print(stderr, "{}\n", printable(line));
      }
    }
  };
  try {
    return command(options);
  } catch (const ConfigError& error) {
    report(error.what());
    return wrong_usage;
  } catch (const std::exception& error) {
    report(error.what());
    return failure;
  }
}

}  // namespace
}  // namespace spillway::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a bug in declare() can throw.
  spillway::start_log();
  const int exit_code = spillway::cli::dispatch(argc, argv);
  spillway::drain_log(spillway::Clock::now() + std::chrono::seconds(1));
  return exit_code;
}
