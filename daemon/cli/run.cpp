#include <malloc.h>

#include <csignal>

#include "app/service.hpp"
#include "cli/commands.hpp"
#include "config/load.hpp"

namespace spillway::cli {

int run(const Options& options) {
  // A closed connection or a file size limit is an error to handle, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // NOLINTBEGIN(concurrency-mt-unsafe): there is only one thread yet.
  // Left alone, glibc raises this after the first large buffer is freed, and then keeps such memory for good.
  ::mallopt(M_MMAP_THRESHOLD, 512_KiB);
  // Else each thread gets an arena, and keeps what it has freed from all the others.
  ::mallopt(M_ARENA_MAX, 2);
  // NOLINTEND(concurrency-mt-unsafe)
  move_log_to_background();
  Service(options.config, parse_config(find_config(options.config))).run();
}

}  // namespace spillway::cli
