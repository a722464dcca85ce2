#include <fmt/core.h>

#include <thread>

#include "base/posix.hpp"
#include "base/text.hpp"
#include "cli/format.hpp"
#include "cli/remote.hpp"
#include "cli/status_text.hpp"
#include "cli/terminal.hpp"
#include "config/load.hpp"
#include "generated/build_info.hpp"

namespace spillway::cli {
namespace {

constexpr Millis reading_interval = 1s;

ParsedJson read_stats(const Options& options) {
  return ask_daemon(options, "GET", "/stats").json;
}

// After an upgrade, the old daemon may still be running.
ParsedJson read_stats_of_this_version(const Options& options) {
  ParsedJson stats = read_stats(options);
  if (stats.contains("problems")) return stats;
  throw std::runtime_error(
      fmt::format("the daemon is version {}, and this command {}. Restart it, or use --json",
                  string_member(stats, "version"), version));
}

void show_frame(std::string_view frame) {
  if (can_redraw(STDOUT_FILENO)) {
    redraw_screen(frame);
  } else {
    fmt::print("{}\n", frame);
  }
}

[[noreturn]] void watch_status(const Options& options) {
  parse_whereabouts(find_config(options.config));  // A wrong --config would never mend itself.
  StatsReadings stats{.now = ParsedJson::object()};
  for (;; std::this_thread::sleep_for(reading_interval)) {
    try {
      if (options.json) {
        fmt::print("{}\n", read_stats(options).dump());
      } else {
        stats.before = std::exchange(stats.now, read_stats_of_this_version(options));
        show_frame(status_text(stats));
      }
    } catch (const std::runtime_error& error) {
      const std::string trouble = fmt::format("{}. Trying again.\n", printable(error.what()));
      if (options.json) {
        fmt::print(stderr, "{}", trouble);
      } else {
        show_frame(trouble);
      }
    }
    if (std::fflush(stdout) != 0) throw_errno("cannot write", "the output");
  }
}

}  // namespace

int status(const Options& options) {
  if (options.watch) watch_status(options);
  if (options.json) {
    print_raw(read_stats(options).dump(2) + '\n');
    return 0;
  }
  StatsReadings stats{.before = read_stats_of_this_version(options)};
  std::this_thread::sleep_for(reading_interval);
  stats.now = read_stats_of_this_version(options);
  fmt::print("{}", status_text(stats));
  return 0;
}

}  // namespace spillway::cli
