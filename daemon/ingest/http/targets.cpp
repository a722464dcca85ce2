#include "ingest/http/targets.hpp"

namespace spillway {
namespace {

int status_for(DatabaseRegistry::Refusal::Kind kind) {
  using enum DatabaseRegistry::Refusal::Kind;
  if (kind == unavailable) return 503;
  return kind == unknown_name ? 404 : 400;
}

FoundTargets default_targets(const std::string& policy, const Targets& defaults) {
  if (defaults.empty()) return Reply::error(400, "database is required");
  const auto honours_policy = [&](const DatabaseLease& database) {
    return database->config()->write.retention_policy == policy;
  };
  if (policy.empty() || std::ranges::all_of(defaults, honours_policy)) return defaults;
  return Reply::error(400, "a retention policy needs a database that is set up for it");
}

}  // namespace

std::optional<FoundTargets> find_targets(WriteRequest& request, const Router& router,
                                         DatabaseRegistry& registry) {
  if (request.is_bucket && !registry.configured(request.database)) split_bucket(request);
  if (request.database.empty()) return default_targets(request.retention_policy, router.defaults());
  std::optional<DatabaseRegistry::Found> found = registry.find(request.database, request.retention_policy);
  if (!found) return std::nullopt;
  return targets_from(std::move(*found), router);
}

FoundTargets targets_from(DatabaseRegistry::Found found, const Router& router) {
  if (const auto* refusal = std::get_if<DatabaseRegistry::Refusal>(&found)) {
    return Reply::error(status_for(refusal->kind), refusal->message);
  }
  auto& database = std::get<DatabaseLease>(found);
  // A listener that copies to several databases does so whichever of them is named.
  if (std::ranges::count(router.defaults(), database) > 0) return router.defaults();
  return Targets{std::move(database)};
}

}  // namespace spillway
