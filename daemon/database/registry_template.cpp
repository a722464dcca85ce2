#include "database/registry_template.hpp"

namespace spillway {
namespace {

// Without a spool, max_databases also bounds memory.
constexpr std::uint64_t max_bytes_without_a_place = 64_KiB;

}  // namespace

SpoolOwner DatabaseSpec::owner() const {
  return {config.connection.name, with_policy(config.upstream_name, config.write.retention_policy),
          template_policy, config.replica_of.empty() ? std::nullopt : std::optional(config.replica_of)};
}

std::string with_policy(const std::string& database, const std::string& policy) {
  return policy.empty() ? database : database + '/' + policy;
}

bool honours_policy(const DatabaseConfig& database, const std::string& policy) {
  return policy.empty() || policy == "autogen" || policy == database.write.retention_policy;
}

DatabaseSpec from_template(DatabaseConfig settings, const std::string& name, const std::string& policy) {
  settings.name = settings.replica_of.empty() ? name : replica_name(name, settings.connection.name);
  if (!settings.replica_of.empty()) settings.replica_of = name;
  if (settings.upstream_name.empty()) {
    settings.upstream_name = policy.empty() ? name : name.substr(0, name.size() - policy.size() - 1);
  }
  if (settings.connection.api != Api::v1) {
    settings.upstream_name = with_policy(settings.upstream_name, policy);
  } else if (!policy.empty()) {
    settings.write.retention_policy = policy;
  }
  return {std::move(settings), policy};
}

std::vector<DatabaseSpec> replicas_from_template(std::span<const DatabaseConfig> settings,
                                                 const std::string& name, const std::string& policy) {
  std::vector<DatabaseSpec> replicas;
  for (const DatabaseConfig& replica : settings) replicas.push_back(from_template(replica, name, policy));
  return replicas;
}

bool may_inherit(const DatabaseSpec& heir, const SpoolOwner& previous) {
  const SpoolOwner next = heir.owner();
  if (previous.replica_of != next.replica_of) return false;
  if (!previous.template_policy) {
    return previous.connection == next.connection && previous.upstream_database == next.upstream_database;
  }
  // Version 0.1 recorded no connection.
  return previous.template_policy == next.template_policy &&
         previous.connection.value_or(*next.connection) == next.connection;
}

PlaceUse place_use_of(const Usage& usage, const DatabaseStats& stats, Instant now) {
  const bool is_idle = !usage.is_leased && (!usage.last_named || now - *usage.last_named >= Usage::grace);
  if (stats.lines_pending == 0) {
    if (!is_idle) return PlaceUse::holds_a_place;
    const bool has_letters = stats.dead_letters + stats.dead_letters_unsure + stats.dead_letters_invalid > 0;
    return has_letters ? PlaceUse::keeps_lines : PlaceUse::can_be_closed;
  }
  if (!usage.on_disk && stats.spool_bytes > max_bytes_without_a_place) return PlaceUse::holds_a_place;

  // The lines of a mistyped name wait for ever. After a restart, any name may be one until its server
  // answers.
  const bool is_untried = !usage.last_named && !stats.last_success && !stats.last_error;
  const bool is_stuck =
      stats.state == WriterState::misconfigured && (is_idle || now - usage.opened >= Usage::grace);
  return is_untried || is_stuck ? PlaceUse::keeps_lines : PlaceUse::holds_a_place;
}

}  // namespace spillway
