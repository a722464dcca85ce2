#include "config/schema.hpp"

#include <sys/un.h>

#include "base/posix.hpp"
#include "base/text.hpp"

namespace spillway {
namespace {

std::filesystem::path default_state_directory() {
  std::string_view from_systemd = environment("STATE_DIRECTORY");
  if (!from_systemd.empty()) return take_until(from_systemd, ':');
  const std::filesystem::path state_home = environment("XDG_STATE_HOME");
  if (!state_home.empty()) return state_home / "spillway";
  return std::filesystem::path("/") / environment("HOME") / ".local/state/spillway";
}

void read_admin(Section& section, AdminConfig& admin) {
  const auto parse = [&](const std::string& text) {
    Address listen = address(section).parse(text.contains("://") ? text : "http://" + text);
    if (listen.is_datagram() || listen.tls) throw std::runtime_error("must be HOST:PORT or unix://PATH");
    if (listen.transport == Transport::tcp) listen.transport = Transport::http;
    return listen;
  };
  section.read("listen", admin.listen, {parse, &Address::text});
  section.read("token", admin.token);
}

void read_log(Section& section, Config& config) {
  namespace level = spdlog::level;
  section.read("level", config.log_level,
               choice<level::level_enum>({{"debug", level::debug},
                                          {"info", level::info},
                                          {"warn", level::warn},
                                          {"warning", level::warn},
                                          {"error", level::err}}));
  section.read("format", config.log_format,
               choice<LogFormat>({{"text", LogFormat::text}, {"json", LogFormat::json}}));
}

}  // namespace

Kind<Address> address(const Section& section) {
  return {[&section](const std::string& text) {
            Address result = parse_address(text);
            if (result.is_unix()) result.path = section.path().parse(result.path);
            if (constexpr std::size_t limit = sizeof sockaddr_un{}.sun_path; result.path.size() >= limit) {
              throw std::runtime_error(fmt::format("a socket's path must be shorter than {} bytes", limit));
            }
            return result;
          },
          &Address::text};
}

void read_whereabouts(Section& root, Whereabouts& where) {
  where.state_directory = default_state_directory();
  root.read("state_directory", where.state_directory, root.path());
  root.section("admin", [&](Section& admin) { read_admin(admin, where.admin); });
}

void read_config(Section& root, Config& config) {
  read_outputs(root, config);
  read_inputs(root, config);
  read_whereabouts(root, config);
  root.section("skip_ledger", [&](Section& ledger) {
    ledger.read("max", config.ledger_max, number(1, 10'000'000));
    ledger.read("window_ms", config.ledger_window, millis(0ms));
  });
  root.read("shutdown_linger_ms", config.shutdown_linger, millis(0ms));
  root.section("log", [&](Section& log) { read_log(log, config); });
  root.report_unknown_keys();
}

}  // namespace spillway
