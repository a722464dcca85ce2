#include "cli/remote.hpp"

#include <fmt/core.h>

#include <thread>

#include "base/text.hpp"
#include "config/load.hpp"

namespace spillway::cli {
namespace {

constexpr Millis reading_timeout = 5s;
constexpr Millis action_timeout = 1h;  // A flush takes as long as its backlog.

}  // namespace

AdminResponse post_in_turn(const AdminConfig& admin, const std::string& target, std::string_view body) {
  for (;; std::this_thread::sleep_for(50ms)) {
    AdminResponse response = call_admin(admin, "POST", target, action_timeout, body);
    if (response.status != 429) return response;
  }
}

std::string error_in(const AdminResponse& response) {
  std::string error(string_member(parse_leniently(response.body), "error"));
  if (!error.empty()) return error;
  // The probes answer in plain text.
  std::string_view text = shorten(response.body, 200);
  const std::string_view cause = take_until(text, '\n');
  return fmt::format("the daemon answered {}{}{}", response.status, cause.empty() ? "" : ": ", cause);
}

std::string target_for(const Options& options, std::string path) {
  for (const auto& [name, value] : {std::pair("database", options.database), {"match", options.match}}) {
    if (value.empty()) continue;
    path += fmt::format("{}{}={}", path.contains('?') ? '&' : '?', name, percent_encode(value));
  }
  return path;
}

RemoteAnswer ask_daemon(const Options& options, const std::string& method, const std::string& path,
                        Millis duration) {
  const Millis timeout = method == "GET" ? reading_timeout + duration : action_timeout;
  const AdminResponse response = call_admin(parse_whereabouts(find_config(options.config)).admin, method,
                                            target_for(options, path), timeout);
  RemoteAnswer answer{response.status == 200, parse_leniently(response.body)};
  const bool has_findings = answer.json.is_object() && answer.json.size() > answer.json.count("error");
  if (!answer.good && !has_findings) throw std::runtime_error(error_in(response));
  return answer;
}

}  // namespace spillway::cli
