#include "ingest/router.hpp"

namespace spillway {

Router::Router(const ListenerConfig& listener, std::span<const RouteConfig> routes, Catalog& catalog)
    : tags_(listener.tags) {
  const auto look_up = [&](const std::vector<std::string>& names) {
    Targets targets;
    for (const std::string& name : names) {
      targets.push_back(&catalog.named(name));
      if (std::ranges::count(reachable_, targets.back()) == 0) reachable_.push_back(targets.back());
    }
    return targets;
  };
  defaults_ = look_up(listener.databases);
  for (const RouteConfig& route : routes) {
    routes_.push_back({LineFilter(route.measurement, route.tags, listener.tags), look_up(route.to)});
  }
}

}  // namespace spillway
