#include "ingest/http/targets.hpp"

namespace spillway {
namespace {

int status_for(DatabaseRegistry::Refusal::Kind kind) {
  using enum DatabaseRegistry::Refusal::Kind;
  if (kind == unavailable) return 503;
  return kind == unknown_name ? 404 : 400;
}

std::string without_policy(const std::string& name) {
  return name.substr(0, name.find('/'));
}

FoundTargets refuse(int status, std::string_view message) {
  return std::unexpected(Reply::error(status, message));
}

// The same words whether or not the database exists.
FoundTargets forbidden() {
  return refuse(403, "this token may not write to that database");
}

FoundTargets default_targets(const std::string& policy, Targets defaults) {
  const auto honours = [&](const DatabaseLease& database) {
    return honours_policy(*database->config(), policy);
  };
  if (defaults.empty()) return forbidden();
  if (std::ranges::all_of(defaults, honours)) return defaults;
  return refuse(400, "a retention policy needs a database that is set up for it");
}

}  // namespace

std::optional<FoundTargets> TargetFinder::find(WriteRequest& request) const {
  if (request.is_bucket && !registry_.configured(request.database)) split_bucket(request);
  const std::string& policy = request.retention_policy;
  if (request.database.empty() && router_.defaults().empty()) {
    return refuse(400, "database is required");
  }
  if (request.database.empty() || is_shared_upstream_name(request)) {
    return default_targets(policy, defaults_in_reach());
  }
  if (!may_name(request.database, policy)) return forbidden();
  std::optional<DatabaseRegistry::Found> found = registry_.find(request.database, policy);
  if (!found) return std::nullopt;
  return targets_from(std::move(*found));
}

FoundTargets TargetFinder::targets_from(DatabaseRegistry::Found found) const {
  if (!found) return refuse(status_for(found.error().kind), found.error().message);
  DatabaseLease& database = *found;
  if (!reaches(*database)) return forbidden();
  // A listener that copies to several databases does so whichever of them is named.
  if (std::ranges::contains(router_.defaults(), database)) return defaults_in_reach();
  return Targets{std::move(database)};
}

// A token for a database also reaches its retention policies, but not another database that is named like
// one.
bool TargetFinder::reaches(const Destination& database) const {
  if (grant_.covers(database.name())) return true;
  const std::string name = without_policy(database.name());
  if (!grant_.covers(name)) return false;
  const DatabaseLease plain = registry_.configured(name);
  const std::string upstream_name = without_policy(database.config()->upstream_name);
  if (plain) return upstream_name == without_policy(plain->config()->upstream_name);
  return upstream_name == name || !registry_.configured(database.name());
}

// It is asked before the registry is, whose refusals would show what exists.
bool TargetFinder::may_name(const std::string& name, const std::string& policy) const {
  if (grant_.is_unlimited()) return true;
  for (const std::string& spelling : {with_policy(name, policy), name}) {
    if (const DatabaseLease database = registry_.configured(spelling)) return reaches(*database);
  }
  // What the template makes must not be a second way into a database that is listed.
  const std::string plain = without_policy(name);
  Targets namesakes;
  for (const std::string& spelling : {with_policy(name, policy), name, plain}) {
    namesakes.append_range(registry_.configured_for_upstream(spelling));
  }
  return (grant_.covers(with_policy(name, policy)) || grant_.covers(plain)) &&
         std::ranges::all_of(namesakes, [&](const DatabaseLease& database) { return reaches(*database); });
}

Targets TargetFinder::defaults_in_reach() const {
  Targets targets = router_.defaults();
  std::erase_if(targets, [&](const DatabaseLease& database) { return !reaches(*database); });
  return targets;
}

bool TargetFinder::is_shared_upstream_name(const WriteRequest& request) const {
  const std::string& name = request.database;
  const auto goes_by_it = [&](const DatabaseLease& it) {
    return it->config()->upstream_name == name && reaches(*it);
  };
  return !registry_.configured(name) && std::ranges::any_of(router_.defaults(), goes_by_it) &&
         !registry_.configured(with_policy(name, request.retention_policy));
}

void open_targets(const WriteRequest& request, std::shared_ptr<const Router> router,
                  DatabaseRegistry& registry, std::function<void(FoundTargets)> callback) {
  registry.open(request.database, request.retention_policy,
                [grant = request.grant, router = std::move(router), &registry,
                 callback = std::move(callback)](DatabaseRegistry::Found found) {
                  callback(TargetFinder(grant, *router, registry).targets_from(std::move(found)));
                });
}

}  // namespace spillway
