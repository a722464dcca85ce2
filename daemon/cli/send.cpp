#include <fmt/core.h>
#include <unistd.h>

#include "base/text.hpp"
#include "cli/file_upload.hpp"
#include "config/load.hpp"

namespace spillway::cli {
namespace {

volatile std::sig_atomic_t is_interrupted = 0;  // NOLINT(*-avoid-non-const-global-variables)

// The first signal lets the piece that is under way end, so that the summary is exact. A second one kills.
void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { is_interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

// The daemon answers an empty piece too.
std::size_t max_line_bytes_of(const AdminConfig& admin) {
  const AdminResponse response = post_in_turn(admin, "/send");
  if (response.status != 200) throw std::runtime_error(error_in(response));
  return parse_leniently(response.body).at("max_line_bytes");
}

// Returns false if lines were skipped other than on purpose.
bool print_summary(const SendRun& run) {
  const SendTotals& totals = run.totals;
  const std::chrono::duration<double> elapsed = Clock::now() - run.began;
  fmt::print("sent {} in {:.1f} s\n", counted(totals.all_routed(), "line"), elapsed.count());
  for (const auto& [database, lines] : totals.routed) {
    if (!database.empty()) fmt::print("  {}: {}\n", printable(database), counted(lines, "line"));
  }
  const auto mention = [](std::uint64_t lines, std::string_view verb, std::string_view why) {
    if (lines > 0) fmt::print("{} {} {}\n", verb, counted(lines, "line"), why);
  };
  const SkipCounts& skipped = totals.skipped;
  mention(totals.repaired, "mended", "with a small flaw");
  mention(skipped[Reason::filtered], "dropped", "as a route or an edit says");
  mention(skipped[Reason::invalid], "skipped", "as invalid");
  mention(skipped[Reason::too_long], "skipped", "longer than max_line_bytes");
  mention(skipped[Reason::edit_failed], "kept", "as dead letters, because a cast failed");
  mention(skipped[Reason::series_limit], "kept",
          "as dead letters, because of max_series; they count as sent");
  return total(skipped) == skipped[Reason::filtered];
}

}  // namespace

int send(const Options& options) {
  // A slip in the last name should not come to light an hour later.
  for (const std::string& file : options.files) {
    if (file != "-" && ::access(file.c_str(), R_OK) != 0) throw_errno("cannot read", file);
  }
  const AdminConfig admin = parse_whereabouts(find_config(options.config)).admin;
  SendRun run{.admin = admin,
              .rules = {*value_named(precision_names, options.precision), max_line_bytes_of(admin)},
              .database = options.database,
              .is_interrupted = is_interrupted};
  catch_interruptions();
  for (auto file = options.files.begin(); file != options.files.end(); ++file) {
    try {
      FileUpload(run, *file).send();
    } catch (const std::runtime_error& error) {
      print_summary(run);
      std::string message = error.what();
      while (++file != options.files.end()) message += fmt::format("\n{}: not begun", *file);
      throw std::runtime_error(message);
    }
  }
  return print_summary(run) ? 0 : 1;
}

}  // namespace spillway::cli
