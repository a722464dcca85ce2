#pragma once

#include <expected>

#include "ingest/http/api.hpp"
#include "ingest/router.hpp"

namespace spillway {

// The databases that a write is meant for, or why it has none.
using FoundTargets = std::expected<Targets, Reply>;

// Finds the databases that one request names, among those that its token reaches.
class TargetFinder {
 public:
  TargetFinder(const Grant& grant, const Router& router, DatabaseRegistry& registry)
      : grant_(grant), router_(router), registry_(registry) {}

  // Nothing if the template must first make the database that `request` names after this call.
  std::optional<FoundTargets> find(WriteRequest& request) const;
  // For what the registry has then opened.
  FoundTargets targets_from(DatabaseRegistry::Found found) const;

  bool reaches(const Destination& database) const;

 private:
  bool may_name(const std::string& name, const std::string& policy) const;
  Targets defaults_in_reach() const;
  bool is_shared_upstream_name(const WriteRequest& request) const;

  const Grant& grant_;
  const Router& router_;
  DatabaseRegistry& registry_;
};

// For when find() has given nothing. It has the template make the database, and calls back on the loop.
void open_targets(const WriteRequest& request, std::shared_ptr<const Router> router,
                  DatabaseRegistry& registry, std::function<void(FoundTargets)> callback);

}  // namespace spillway
