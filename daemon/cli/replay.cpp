#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/remote.hpp"

namespace spillway::cli {

int replay(const Options& options) {
  const auto [good, json] = ask_daemon(options, "POST", "/replay");
  fmt::print("{}: put {} back in the queue\n", printable(options.database),
             counted(json.value("replayed", 0U), "dead letter"));
  if (const unsigned invalid = json.value("invalid", 0U)) {
    fmt::print("kept {} that nobody has mended\n", counted(invalid, "invalid letter"));
  }
  if (good) return 0;
  throw std::runtime_error(
      fmt::format("{} left: {}", json.value("remaining", 0U), string_member(json, "error")));
}

}  // namespace spillway::cli
