#include <fmt/core.h>

#include "cli/remote.hpp"

namespace spillway::cli {

int health(const Options& options) {
  if (!ask_daemon(options, "GET", "/healthz").good) return 1;
  fmt::print("ok\n");
  return 0;
}

}  // namespace spillway::cli
