#include "upstream/write_api.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <iomanip>
#include <sstream>

#include "base/text.hpp"
#include "generated/build_info.hpp"

namespace spillway {
namespace {

constexpr std::size_t message_bytes = 1024;

std::string parameter(std::string_view name, std::string_view value) {
  return value.empty() ? "" : fmt::format("&{}={}", name, percent_encode(value));
}

std::string target(const DatabaseConfig& database) {
  const std::string name = percent_encode(database.upstream_name);
  const WriteOptions& options = database.write;
  switch (database.connection.api) {
    case Api::v2:
      return fmt::format("/api/v2/write?bucket={}{}&precision=ns", name,
                         parameter("org", database.connection.org));
    case Api::v3:
      return fmt::format("/api/v3/write_lp?db={}&precision=nanosecond{}{}", name,
                         parameter("accept_partial", options.accept_partial ? "" : "false"),
                         parameter("no_sync", options.no_sync ? "true" : ""));
    case Api::v1:
    case Api::victoriametrics:
      break;
  }
  return fmt::format("/write?db={}{}{}&precision=ns", name, parameter("rp", options.retention_policy),
                     parameter("consistency", options.consistency));
}

bool has_header(const WriteCall& call, std::string_view name) {
  return std::ranges::any_of(call.headers,
                             [&](const auto& header) { return boost::iequals(header.first, name); });
}

std::string proxy_credentials(const ServerUrl& proxy) {
  if (proxy.user.empty()) return "";
  return fmt::format("Proxy-Authorization: Basic {}\r\n", base64(proxy.user + ':' + proxy.password));
}

}  // namespace

WriteCall write_call(const DatabaseConfig& database) {
  const ConnectionConfig& connection = database.connection;
  WriteCall call{target(database), {connection.headers.begin(), connection.headers.end()}};
  for (const auto& [name, value] : connection.headers) {
    // Any value may be a secret, perhaps after a scheme such as `Bearer`, but "1" is not.
    for (const std::string& part : {value, value.substr(value.rfind(' ') + 1)}) {
      if (part.size() >= 8) call.secrets.push_back(part);
    }
  }
  const auto set_unless_configured = [&](const char* name, std::string value) {
    if (!has_header(call, name)) call.headers.emplace_back(name, std::move(value));
  };

  if (connection.token) {
    const bool bearer = connection.api == Api::v3 || connection.api == Api::victoriametrics;
    call.secrets.push_back(connection.token.cached());
    set_unless_configured("Authorization", (bearer ? "Bearer " : "Token ") + call.secrets.back());
  } else if (connection.password || !connection.username.empty()) {
    const std::string password = connection.password.cached();
    call.secrets.push_back(base64(connection.username + ':' + password));
    set_unless_configured("Authorization", "Basic " + call.secrets.back());
    if (!password.empty()) call.secrets.push_back(password);
  }
  set_unless_configured("Content-Type", "text/plain; charset=utf-8");
  set_unless_configured("Accept-Encoding", "identity");
  set_unless_configured("User-Agent", fmt::format("spillway/{}", version));
  return call;
}

bool will_create_database(const DatabaseConfig& database) {
  return database.create_database && database.connection.api == Api::v1;
}

bool says_database_is_missing(const Answer& answer) {
  return answer.outcome == Outcome::misconfigured && answer.message.contains("database not found");
}

WriteCall create_call(const DatabaseConfig& database) {
  std::ostringstream statement;
  statement << "CREATE DATABASE " << std::quoted(database.upstream_name);
  WriteCall call = write_call(database);
  call.target = "/query?q=" + percent_encode(statement.str());
  return call;
}

std::string request_head(const WriteCall& call, const ServerUrl& server,
                         const std::optional<ServerUrl>& proxy, std::size_t body_bytes) {
  std::string head = fmt::format("POST {}{} HTTP/1.1\r\nContent-Length: {}\r\n",
                                 proxy ? server.text() : server.path, call.target, body_bytes);
  if (!has_header(call, "Host")) {
    const std::string authority = server.authority();
    const bool has_usual_port = server.port == (server.tls ? 443 : 80);
    head +=
        fmt::format("Host: {}\r\n", has_usual_port ? authority.substr(0, authority.rfind(':')) : authority);
  }
  for (const auto& [name, value] : call.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + (proxy ? proxy_credentials(*proxy) : "") + "\r\n";
}

std::string tunnel_head(const ServerUrl& server, const ServerUrl& proxy) {
  return fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", server.authority(),
                     proxy_credentials(proxy));
}

void redact(std::string& message, const WriteCall& call) {
  for (const std::string& secret : call.secrets) boost::replace_all(message, secret, "(hidden)");
  message = std::string(shorten(message, message_bytes));
}

std::string describe(const Answer& answer) {
  return answer.status == 0 ? answer.message
                            : fmt::format("the server answered {}: {}", answer.status, answer.message);
}

std::string advice(const Answer& answer, const DatabaseConfig& database) {
  const std::string key = "connections." + database.connection.name;
  if (answer.status == 0) return fmt::format("Check {}.tls.", key);
  if (answer.status == 401 || answer.status == 403) {
    return fmt::format("Check the {} of {}.",
                       database.connection.password ? "username and password" : "token", key);
  }
  if (answer.status == 407) return fmt::format("Check {}.proxy.", key);
  if (answer.status < 300) {
    return fmt::format(
        "No database answers a write like that, so check {0}.url and .api. For a gateway that does, set "
        "{0}.success_status: [{1}].",
        key, answer.status);
  }
  if (answer.message.contains("orgID")) return fmt::format("Set {}.org.", key);
  if (answer.status < 400) {
    return fmt::format("Redirects are not followed; set {}.url to the final address.", key);
  }
  if (answer.message.contains("retention policy")) {
    return fmt::format("Create it, or check databases.{}.write_opts.retention_policy.", database.name);
  }
  return fmt::format(
      "Check that the server has a database or bucket named \"{}\", and check {}.url and .api.",
      database.upstream_name, key);
}

}  // namespace spillway
