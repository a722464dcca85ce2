#include <fmt/core.h>

#include "cli/remote.hpp"

namespace spillway::cli {

int health(const Options& options) {
  ask_daemon(options, "GET", "/healthz");  // It throws with the cause if the daemon is stuck.
  fmt::print("ok\n");
  return 0;
}

}  // namespace spillway::cli
