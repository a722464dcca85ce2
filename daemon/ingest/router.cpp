#include "ingest/router.hpp"

#include <cassert>

namespace spillway {

Router::Router(const ListenerConfig& listener, std::span<const EditRule> edits,
               std::span<const RouteConfig> routes, const DatabaseRegistry& registry)
    : tags_(listener.tags),
      editor_(std::make_unique<LineEditor>(edits, listener.tags)),
      has_edits_(!edits.empty()) {
  const auto look_up = [&](const std::vector<std::string>& names) {
    Targets targets;
    for (const std::string& name : names) {
      targets.push_back(registry.configured(name));
      assert(targets.back() && "the configuration has been checked");
      reaches_only_disks_ = reaches_only_disks_ && targets.back()->config()->spool.on_disk;
      if (!std::ranges::contains(reachable_, targets.back())) reachable_.push_back(targets.back());
    }
    return targets;
  };
  defaults_ = look_up(listener.databases);
  // With edits, a line has its tags by the time it is routed, and one that it lacks was dropped.
  const StringMap tags_to_come = has_edits_ ? StringMap() : listener.tags;
  for (const RouteConfig& route : routes) {
    routes_.push_back({LineFilter(route.match, tags_to_come), look_up(route.to)});
  }
}

}  // namespace spillway
