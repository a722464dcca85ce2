#include "cli/route_preview.hpp"

#include <fmt/format.h>

namespace spillway::cli {
namespace {

std::string describe_databases(const std::vector<std::string>& names, std::string_view if_none) {
  return names.empty() ? std::string(if_none) : fmt::format("to {}", fmt::join(names, ", "));
}

}  // namespace

RoutePreview::RoutePreview(const Config& config, const ListenerConfig& listener)
    : editor_(config.edits, listener.tags),
      otherwise_(describe_databases(listener.databases, "to the database that the request names")) {
  for (const RouteConfig& route : config.routes) {
    routes_.push_back({LineFilter(route.match), describe_databases(route.to, "dropped by a route")});
  }
}

const std::string& RoutePreview::destination_of(const Line& line) const {
  const auto route = std::ranges::find_if(routes_, [&](const Route& it) { return it.filter.matches(line); });
  return route == routes_.end() ? otherwise_ : route->destination;
}

}  // namespace spillway::cli
