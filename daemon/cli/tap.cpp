#include <cstdio>

#include "base/posix.hpp"
#include "cli/format.hpp"
#include "cli/remote.hpp"
#include "config/load.hpp"

namespace spillway::cli {

int tap(const Options& options) {
  std::string unfinished;  // A terminal gets whole lines, so that no character is cut in two.
  const auto print = [&](std::string_view piece) {
    unfinished += piece;
    const std::size_t whole = unfinished.rfind('\n') + 1;
    print_raw(std::string_view(unfinished).substr(0, whole));
    if (std::fflush(stdout) != 0) throw_errno("cannot write", "the output");  // Such as `| head`.
    unfinished.erase(0, whole);
  };
  const AdminConfig admin = parse_whereabouts(find_config(options.config)).admin;
  const AdminResponse response = follow_admin(admin, target_for(options, "/tap"), print);
  throw std::runtime_error(response.status == 200 ? "the daemon has ended the tap" : error_in(response));
}

}  // namespace spillway::cli
