#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/remote.hpp"

namespace spillway::cli {

int purge(const Options& options) {
  const RemoteAnswer answer = ask_daemon(options, "POST", fmt::format("/purge?dry_run={}", !options.yes));
  for (const auto& [name, outcome] : answer.json.at("databases").items()) {
    fmt::print("{}: {} {}", printable(name), options.yes ? "purged" : "would purge",
               counted(outcome.at("purged"), "line"));
    if (const std::uint64_t unsure = outcome.at("unsure"); unsure > 0) {
      fmt::print("; the server may have stored {} of them", unsure);
    }
    const std::string_view error = string_member(outcome, "error");
    fmt::print("{}{}\n", error.empty() ? "" : ": ", printable(error));
  }
  if (options.yes) return answer.good ? 0 : 1;
  std::fflush(stdout);
  throw std::runtime_error("Nothing was dropped. Add --yes to drop these lines for good.");
}

}  // namespace spillway::cli
