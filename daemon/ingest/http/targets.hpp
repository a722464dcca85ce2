#pragma once

#include "ingest/http/api.hpp"
#include "ingest/router.hpp"

namespace spillway {

// The databases that a write is meant for, or why it has none.
using FoundTargets = std::variant<Targets, Reply>;

// Nothing if the template must first make the database that `request` names after this call.
std::optional<FoundTargets> find_targets(WriteRequest& request, const Router& router,
                                         DatabaseRegistry& registry);

FoundTargets targets_from(DatabaseRegistry::Found found, const Router& router);

}  // namespace spillway
