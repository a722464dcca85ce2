#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "base/log.hpp"
#include "base/secret.hpp"
#include "base/time.hpp"
#include "base/units.hpp"
#include "config/address.hpp"
#include "net/tls_context.hpp"
#include "protocol/edit_rule.hpp"
#include "protocol/line_rules.hpp"

// The settings, with their defaults. docs/configuration.md says what each means.
namespace spillway {

using StringMap = std::map<std::string, std::string>;

struct ListenerTls {
  TlsConfig files{.role = TlsConfig::Role::server};
  TlsContext loaded;  // When the configuration was read.
};

struct TokenConfig {
  Secret secret;
  std::vector<std::string> databases;  // Patterns.
};

struct ListenerConfig {
  Address listen;
  ListenerTls tls;
  std::vector<std::string> databases;  // May be empty for HTTP, where the request can name one.
  LineRules rules{.precision = Precision::unset};
  std::size_t max_connections = 4096;
  unsigned mode = 0660;
  std::optional<unsigned> group;
  StringMap tags;  // The top-level ones included.
  std::size_t max_body_bytes = 32_MiB;
  Millis sync_timeout = 30s;
  Secret token;
  bool token_is_confined = false;  // To `databases`, because the file lists them.
  std::vector<TokenConfig> tokens;

  // What one request may put in a spool, once its lines have their stamps and tags.
  std::size_t max_request_bytes() const { return 2 * max_body_bytes + 1_MiB; }
};

enum class Api { v1, v2, v3, victoriametrics };

struct ProxyConfig {
  bool from_environment = true;
  std::optional<ServerUrl> url;

  bool operator==(const ProxyConfig&) const = default;
};

struct ConnectionConfig {
  std::string name;
  std::vector<ServerUrl> urls;
  Api api = Api::v1;
  std::string org;
  Secret token;
  std::string username;
  Secret password;
  StringMap headers;
  ProxyConfig proxy;
  TlsConfig tls;
  Millis max_age = 30s;
  std::vector<std::uint64_t> success_status;
  std::optional<std::uint64_t> max_bytes_per_second;
};

struct FlushPolicy {
  std::uint64_t batch_size = 5000;
  Millis interval = 1s;
  Millis jitter = 0ms;
  std::optional<std::uint64_t> max_retries;
  Millis base_retry_delay = 100ms;
  Millis max_retry_delay = 30s;

  // In one flush, and waiting in memory when there is no spool.
  std::uint64_t max_lines() const { return 10 * batch_size; }
};

enum class Gzip { automatic, always, best, never };

struct WriteOptions {
  Millis timeout = 30s;
  Gzip gzip = Gzip::automatic;
  bool unsigned_as_signed = false;
  std::string retention_policy;
  std::string consistency;
  bool accept_partial = true;
  bool no_sync = false;
};

struct SpoolConfig {
  bool on_disk = true;
  std::uint64_t max_bytes = 1_GiB;
  bool drop_oldest = false;
  std::optional<Millis> max_age;
  bool sync_before_ack = true;
  Millis sync_interval = 1s;
  bool ephemeral = false;

  static SpoolConfig memory_only() {
    return {.on_disk = false, .max_bytes = 16_MiB, .sync_before_ack = false};
  }

  // Small against the cap, because space is freed a segment at a time.
  std::uint64_t segment_bytes() const { return std::min<std::uint64_t>(max_bytes / 16, 4_MiB); }
};

inline std::string replica_name(const std::string& database, const std::string& connection) {
  return database + '@' + connection;
}

// A database with several connections has one of these for each.
struct DatabaseConfig {
  std::string name;
  std::string replica_of;  // Empty unless there are several.
  std::string upstream_name;
  ConnectionConfig connection;
  FlushPolicy flush;
  std::size_t max_batch_bytes = 4_MiB;
  std::uint64_t max_in_flight = 16;
  bool hold_when_misconfigured = true;
  bool no_sync = false;
  Millis shutdown = 5s;
  WriteOptions write;
  SpoolConfig spool;
  std::uint64_t dead_letter_bytes = 256_MiB;
  bool create_database = false;
  std::optional<std::uint64_t> max_series;

  const std::string& name_for_senders() const { return replica_of.empty() ? name : replica_of; }
  bool answers_to(std::string_view given) const { return given == name || given == name_for_senders(); }
};

struct RouteConfig {
  LineMatch match;
  std::vector<std::string> to;
};

struct AdminConfig {
  Address listen{Transport::http, "127.0.0.1", 8095};
  Secret token;
};

// What the commands that only look at a daemon need to know.
struct Whereabouts {
  std::filesystem::path state_directory;
  AdminConfig admin;
};

struct Config : Whereabouts {
  std::vector<ListenerConfig> listeners;
  ListenerConfig send_listener;  // For `spillway send`. It has no keys of its own.
  std::vector<DatabaseConfig> databases;
  // One for each connection of "*". The upstream name is empty unless one was set.
  std::vector<DatabaseConfig> database_template;
  std::vector<EditRule> edits;
  std::vector<RouteConfig> routes;
  std::size_t max_databases = 64;
  std::size_t ledger_max = 10000;
  Millis ledger_window = 10min;
  Millis shutdown_linger = 0ms;
  spdlog::level::level_enum log_level = spdlog::level::info;
  LogFormat log_format = LogFormat::text;

  // All of the above as YAML, with secrets hidden.
  std::string in_effect;
};

}  // namespace spillway
