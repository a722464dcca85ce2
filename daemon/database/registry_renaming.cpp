#include "database/registry_renaming.hpp"

#include <algorithm>

namespace spillway {
namespace {

// The first replica of the database that `name` stands for. Null if there is none.
const DatabaseConfig* settings_for(const std::string& name, const SpoolOwner& owner, const Config& config) {
  const auto listed = std::ranges::find(config.databases, name, &DatabaseConfig::name_for_senders);
  if (listed != config.databases.end()) return &*listed;
  const bool suits_template = owner.template_policy || owner.upstream_database == name;
  return suits_template && !config.database_template.empty() ? &config.database_template.front() : nullptr;
}

}  // namespace

std::optional<Renaming> renaming_for(const std::string& spool, SpoolOwner owner, const Config& config) {
  if (std::ranges::contains(config.databases, spool, &DatabaseConfig::name)) return std::nullopt;
  const std::string name = owner.replica_of.value_or(spool);
  const DatabaseConfig* settings = settings_for(name, owner, config);
  if (settings == nullptr) return std::nullopt;

  // Version 0.1 recorded no connection.
  if (!owner.connection) owner.connection = settings->connection.name;
  const bool has_replicas = !settings->replica_of.empty();
  if (!has_replicas && owner.connection != settings->connection.name) return std::nullopt;
  std::string new_name = has_replicas ? replica_name(name, *owner.connection) : name;
  if (new_name == spool || !StateDirectory::fits_in_a_path(new_name)) return std::nullopt;
  owner.replica_of = has_replicas ? std::optional(name) : std::nullopt;
  return Renaming{spool, std::move(new_name), std::move(owner)};
}

}  // namespace spillway
