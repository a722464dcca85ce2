#include "ingest/http/query.hpp"

#include <fmt/core.h>

#include "ingest/http/targets.hpp"

namespace spillway {
namespace {

// The names that a write could use. The template takes any, so it can list only the one that the request
// gives.
Reply list_databases(const QueryRequest& request, const Router& router, DatabaseRegistry& registry) {
  const TargetFinder finder(request.grant, router, registry);
  std::set<std::string> names;
  const auto add_if_usable = [&](const std::string& name) {
    WriteRequest write{.database = name};
    const std::optional<FoundTargets> found = finder.find(write);
    if (!name.empty() && (!found || found->has_value())) names.insert(name);
  };
  add_if_usable(request.database);
  for (const DatabaseLease& database : registry.all()) {
    if (!finder.reaches(*database)) continue;
    names.insert(database->name());
    if (registry.configured(database->name())) add_if_usable(database->config()->upstream_name);
  }
  return Reply::databases(names);
}

// InfluxDB 3 and VictoriaMetrics make a database at its first write. InfluxDB 2 makes no bucket for a writer.
std::optional<Reply> obstacle_to_creating(const Targets& targets) {
  for (const DatabaseLease& database : targets) {
    const auto needs_bucket = [](const auto& replica) {
      return replica->config()->connection.api == Api::v2;
    };
    if (std::ranges::none_of(database->replicas(), needs_bucket)) continue;
    return Reply::error(400,
                        fmt::format("spillway cannot create the bucket of \"{}\"; create it on the server",
                                    database->name()));
  }
  return std::nullopt;
}

void create_databases(const FoundTargets& found, DatabaseRegistry& registry,
                      const std::shared_ptr<Receipt>& receipt) {
  if (!found) return receipt->refused(found.error());
  const Targets& targets = *found;
  if (const std::optional<Reply> refusal = obstacle_to_creating(targets)) return receipt->refused(*refusal);
  registry.create_when_missing(targets, [receipt](const std::string& error) {
    receipt->spooled(error.empty() ? Reply::query_done()
                                   : Reply::error(503, "the database cannot be created: " + error));
  });
}

}  // namespace

void answer_query(const QueryRequest& request, std::string_view form, std::shared_ptr<const Router> router,
                  DatabaseRegistry& registry, const std::shared_ptr<Receipt>& receipt) {
  const Statement statement = understand_query(request, form);
  if (const Reply* refusal = std::get_if<Reply>(&statement)) return receipt->refused(*refusal);
  const auto* create = std::get_if<CreateDatabase>(&statement);
  if (create == nullptr) return receipt->spooled(list_databases(request, *router, registry));

  WriteRequest write{.grant = request.grant, .database = create->name};
  if (const auto found = TargetFinder(request.grant, *router, registry).find(write)) {
    return create_databases(*found, registry, receipt);
  }
  open_targets(write, std::move(router), registry, [&registry, receipt](const FoundTargets& found) {
    create_databases(found, registry, receipt);
  });
}

}  // namespace spillway
