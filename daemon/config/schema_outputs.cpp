#include <boost/algorithm/string/predicate.hpp>
#include <set>

#include "base/posix.hpp"
#include "base/text.hpp"
#include "config/schema.hpp"
#include "spool/state_directory.hpp"

namespace spillway {
namespace {

Kind<ServerUrl> server_url() {
  return {[](const std::string& text) {
            ServerUrl url = parse_server_url(text);
            if (url.user.empty() && url.password.empty()) return url;
            throw std::runtime_error("cannot hold credentials; use the keys username and password");
          },
          &ServerUrl::text};
}

Kind<ProxyConfig> proxy() {
  return {[](const std::string& text) {
            return ProxyConfig{false, text == "none" ? std::nullopt : std::optional(parse_proxy_url(text))};
          },
          [](const ProxyConfig& value) -> std::string {
            if (value.url) return value.url->text();
            return value.from_environment ? "" : "none";
          }};
}

Kind<std::string> header_name() {
  return {[](const std::string& name) {
            const auto is_token = [](unsigned char c) {
              return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
            };
            if (name.empty() || !std::ranges::all_of(name, is_token)) {
              throw std::runtime_error("is not a header's name");
            }
            for (const char* own : {"Content-Length", "Content-Encoding", "Transfer-Encoding"}) {
              if (boost::iequals(name, own)) throw std::runtime_error("is set by spillway itself");
            }
            return name;
          },
          std::identity()};
}

Kind<std::string> hidden_text() {
  return {text().parse, [](const std::string&) { return "(hidden)"; }};
}

// OpenSSL would not look at it until the first request.
Kind<std::filesystem::path> pem_file(const Section& section) {
  return {[&section](const std::string& text) {
            std::filesystem::path path = section.path().parse(text);
            if (read_file(path, 16_MiB).contains("-----BEGIN ")) return path;
            throw std::runtime_error(fmt::format("{} is not a PEM file", path.native()));
          },
          section.path().print};
}

ConnectionConfig read_connection(const std::string& name, Section& section) {
  ConnectionConfig connection{.name = name};
  section.require("url");
  section.read("url", connection.urls, server_url());
  section.read(
      "api", connection.api,
      choice<Api>(
          {{"v1", Api::v1}, {"v2", Api::v2}, {"v3", Api::v3}, {"victoriametrics", Api::victoriametrics}}));
  section.read("org", connection.org, text());
  section.read("token", connection.token);
  section.read("username", connection.username, text());
  section.read("password", connection.password);
  if (connection.token && (connection.password || !connection.username.empty())) {
    section.fault("token", "cannot be set together with username or password");
  }
  section.read("headers", connection.headers, header_name(), hidden_text());
  section.read("proxy", connection.proxy, proxy());
  section.section("tls", [&](Section& tls) { read_tls(tls, connection.tls); });
  section.read("max_connection_age_ms", connection.max_age, millis(1ms));
  section.read("success_status", connection.success_status, number(200, 299));
  section.read("max_bytes_per_second", connection.max_bytes_per_second, unlimited_or(bytes(1, 1024_GiB)));
  return connection;
}

void read_flush_policy(Section& section, FlushPolicy& flush) {
  section.read("batch_size", flush.batch_size, number(1));
  section.read("flush_interval_ms", flush.interval, millis(1ms));
  section.read("jitter_ms", flush.jitter, millis(0ms));
  section.read("max_retries", flush.max_retries, unlimited_or(number(0)));
  section.read("base_retry_delay_ms", flush.base_retry_delay, millis(1ms));
  section.read("max_retry_delay_ms", flush.max_retry_delay, millis(1ms));
}

void read_write_options(Section& section, const std::vector<ConnectionConfig>& connections,
                        DatabaseConfig& database) {
  WriteOptions& write = database.write;
  section.read("timeout_ms", write.timeout, millis(1ms));
  section.read(
      "gzip", write.gzip,
      choice<Gzip>(
          {{"auto", Gzip::automatic}, {"true", Gzip::always}, {"best", Gzip::best}, {"false", Gzip::never}}));
  section.read("unsigned", write.unsigned_as_signed, choice<bool>({{"keep", false}, {"signed", true}}));
  section.read("database", database.upstream_name, text());

  // The defaults may serve databases of several APIs, so only a database's own key can be out of place.
  const auto applies = [&](const char* key, Api api, std::string_view api_name) {
    if (std::ranges::contains(connections, api, &ConnectionConfig::api)) return true;
    if (section.has(key) && section.has_own(key)) {
      section.fault(key, fmt::format("is only for api: {}", api_name));
    }
    return false;
  };
  if (applies("retention_policy", Api::v1, "v1")) {
    section.read("retention_policy", write.retention_policy, text());
  }
  if (applies("consistency", Api::v1, "v1")) {
    section.read("consistency", write.consistency,
                 name_among({"any", "one", "quorum", "all"}, "consistency level"));
  }
  if (applies("accept_partial", Api::v3, "v3")) {
    section.read("accept_partial", write.accept_partial, boolean());
  }
  if (applies("no_sync", Api::v3, "v3")) section.read("no_sync", write.no_sync, boolean());
}

void read_spool(Section& section, SpoolConfig& spool) {
  section.read("max_bytes", spool.max_bytes, bytes(1_KiB, 1024 * 1024_GiB));
  section.read("when_full", spool.drop_oldest, choice<bool>({{"block", false}, {"drop_oldest", true}}));
  section.read("max_age_ms", spool.max_age, unlimited_or(millis(1ms)));
  section.read("fsync", spool.sync_before_ack, choice<bool>({{"acked", true}, {"interval", false}}));
  section.read("fsync_interval_ms", spool.sync_interval, millis(1ms));
  section.read("ephemeral", spool.ephemeral, boolean());
}

using Connections = std::map<std::string, ConnectionConfig>;

// Never empty, so that the other keys are checked even if this one is at fault.
std::vector<ConnectionConfig> read_connection_names(Section& section, const Connections& known) {
  std::vector<std::string> choices;
  for (const auto& [name, connection] : known) choices.push_back(name);
  std::vector<std::string> names;
  section.require("connection");
  section.read("connection", names, name_among(std::move(choices), "connection"));
  if (names.size() == 1) section.show("connection", names.front());
  if (std::set(std::from_range, names).size() < names.size()) {
    section.fault("connection", "names a connection twice");
    names.resize(1);
  }
  std::vector<ConnectionConfig> connections(std::max<std::size_t>(names.size(), 1));
  std::ranges::transform(names, connections.begin(), [&](const std::string& name) { return known.at(name); });
  return connections;
}

DatabaseConfig read_database(const std::string& name, Section& section,
                             const std::vector<ConnectionConfig>& connections) {
  DatabaseConfig database{.name = name, .upstream_name = name == "*" ? "" : name};
  section.read("database", database.upstream_name, text());
  read_flush_policy(section, database.flush);
  section.read("max_batch_bytes", database.max_batch_bytes, bytes(1, 1_GiB));
  section.read("max_in_flight", database.max_in_flight, number(1, 256));
  section.read("when_misconfigured", database.hold_when_misconfigured,
               choice<bool>({{"hold", true}, {"dead_letter", false}}));
  section.read("no_sync", database.no_sync, boolean());
  section.read("shutdown_ms", database.shutdown, millis(0ms));
  section.section("write_opts",
                  [&](Section& options) { read_write_options(options, connections, database); });
  if (section.has_scalar("spool")) {
    section.read("spool", database.spool.on_disk, boolean());
    if (!database.spool.on_disk) database.spool = SpoolConfig::memory_only();
  } else {
    section.section("spool", [&](Section& spool) { read_spool(spool, database.spool); });
  }
  section.read("max_series", database.max_series, unlimited_or(number(1, 100'000'000)));
  section.read("dead_letter_bytes", database.dead_letter_bytes, bytes(0, 1024_GiB));
  if (std::ranges::contains(connections, Api::v1, &ConnectionConfig::api)) {
    section.read("create_database", database.create_database, boolean());
  } else if (section.has("create_database") && section.has_own("create_database")) {
    section.fault("create_database", "is only for api: v1");
  }
  return database;
}

std::vector<DatabaseConfig> read_replicas(const std::string& name, Section& section,
                                          const Connections& known) {
  const std::vector<ConnectionConfig> connections = read_connection_names(section, known);
  const DatabaseConfig common = read_database(name, section, connections);
  std::vector<DatabaseConfig> replicas;
  for (const ConnectionConfig& connection : connections) {
    DatabaseConfig& replica = replicas.emplace_back(common);
    replica.connection = connection;
    if (connections.size() > 1) {
      replica.name = replica_name(name, connection.name);
      replica.replica_of = name;
    }
    if (name.empty() || !StateDirectory::fits_in_a_path(replica.name) || has_control(replica.name)) {
      section.fault("", "a database's name must be one short line");
    }
  }
  return replicas;
}

}  // namespace

void read_tls(Section& section, TlsConfig& tls) {
  const bool is_server = tls.role == TlsConfig::Role::server;
  section.read(is_server ? "client_ca_file" : "ca_file", tls.ca_file, pem_file(section));
  section.read("cert_file", tls.cert_file, pem_file(section));
  section.read("key_file", tls.key_file, pem_file(section));
  if (is_server || !tls.cert_file.empty()) section.require("key_file");
  if (is_server || !tls.key_file.empty()) section.require("cert_file");
}

void read_outputs(Section& root, Config& config) {
  Connections connections;
  root.require("connections");
  root.entries("connections", [&](const std::string& name, Section& part) {
    connections[name] = read_connection(name, part);
  });

  const auto add_database = [&](const std::string& name, Section& part) {
    for (DatabaseConfig& replica : read_replicas(name, part, connections)) {
      const auto clashes = [&](const DatabaseConfig& other) {
        return other.name_for_senders() != name && (other.answers_to(name) || other.answers_to(replica.name));
      };
      if (std::ranges::any_of(config.databases, clashes)) {
        part.fault("", "a database and a replica, which is named NAME@CONNECTION, cannot share a name");
      }
      (name == "*" ? config.database_template : config.databases).push_back(std::move(replica));
    }
  };
  root.require("databases");
  root.entries("databases", add_database, "defaults");
  root.read("max_databases", config.max_databases, number(1, 4096));
}

}  // namespace spillway
