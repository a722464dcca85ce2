#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/remote.hpp"
#include "config/load.hpp"

namespace spillway::cli {
namespace {

std::runtime_error refused_reload(std::string_view faults) {
  return std::runtime_error(fmt::format("reload refused, nothing has changed:\n{}", faults));
}

Address address_in_option(const std::string& text) try {
  return parse_address(text.contains("://") ? text : "http://" + text);
} catch (const std::runtime_error&) {
  throw ConfigError("--admin must be HOST:PORT, as in 127.0.0.1:8095, or unix://PATH");
}

// The daemon reads the file with the same code, so it would refuse what cannot be read here.
AdminConfig running_admin(const Options& options) {
  AdminConfig admin;
  try {
    admin = parse_whereabouts(find_config(options.config)).admin;
  } catch (const ConfigError& error) {
    if (options.admin.empty()) throw refused_reload(error.what());
  }
  if (!options.admin.empty()) admin.listen = address_in_option(options.admin);
  return admin;
}

}  // namespace

int reload(const Options& options) try {
  const AdminResponse response = post_in_turn(running_admin(options), "/reload");
  if (response.status == 409) throw refused_reload(error_in(response));
  if (response.status != 200) throw std::runtime_error(error_in(response));
  fmt::print("reloaded\n");
  return 0;
} catch (const NoDaemon& error) {
  throw std::runtime_error(
      fmt::format("{}.\nIf the file moves the admin endpoint, add --admin with the address that it has now",
                  error.what()));
}

}  // namespace spillway::cli
