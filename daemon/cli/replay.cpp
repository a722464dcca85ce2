#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/remote.hpp"

namespace spillway::cli {

int replay(const Options& options) {
  const auto [good, json] = ask_daemon(options, "POST", "/replay");
  fmt::print("{}: {} dead letters are back in the queue\n", printable(options.database),
             json.value("replayed", 0U));
  if (good) return 0;
  throw std::runtime_error(
      fmt::format("{} remain: {}", json.value("remaining", 0U), string_member(json, "error")));
}

}  // namespace spillway::cli
