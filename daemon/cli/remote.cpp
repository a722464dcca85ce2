#include "cli/remote.hpp"

#include <fmt/core.h>

#include "admin/client.hpp"
#include "base/text.hpp"
#include "config/load.hpp"

namespace spillway::cli {

RemoteAnswer ask_daemon(const Options& options, const std::string& method, const std::string& path) {
  const std::string query = options.database.empty() ? "" : "?database=" + percent_encode(options.database);
  const Millis timeout = method == "GET" ? Millis(5s) : Millis(1h);  // A flush takes as long as its backlog.
  const auto [status, body] =
      call_admin(parse_whereabouts(find_config(options.config)).admin, method, path + query, timeout);
  RemoteAnswer answer{status == 200, parse_leniently(body)};
  if (answer.good ||
      (answer.json.is_object() && (answer.json.size() > 1 || !answer.json.contains("error")))) {
    return answer;
  }
  const std::string_view error = string_member(answer.json, "error");
  throw std::runtime_error(error.empty() ? fmt::format("the daemon answered {}", status)
                                         : std::string(error));
}

}  // namespace spillway::cli
