#pragma once

#include "database/registry.hpp"
#include "protocol/added_tags.hpp"
#include "protocol/line_filter.hpp"

namespace spillway {

using Targets = std::vector<DatabaseLease>;

// Where one listener's lines go, and in what form.
class Router {
 public:
  Router(const ListenerConfig& listener, std::span<const RouteConfig> routes,
         const DatabaseRegistry& registry);

  // The listener's own databases.
  const Targets& defaults() const { return defaults_; }
  // Those, and every one that a route names.
  const Targets& reachable() const { return reachable_; }
  bool has_routes() const { return !routes_.empty(); }
  bool adds_tags() const { return tags_.bytes() > 0; }
  bool reaches_only_disks() const { return reaches_only_disks_; }

  // Empty if the line is dropped on purpose.
  std::span<const DatabaseLease> targets_for(const Line& line,
                                             std::span<const DatabaseLease> otherwise) const {
    for (const Route& route : routes_) {
      if (route.filter.matches(line)) return route.to;
    }
    return otherwise;
  }

  void write(const Line& line, RecordBuffer& records) const {
    records.add_line(line.body.size() + tags_.bytes() + line.time.size() + 2, [&](char* out) {
      out = tags_.bytes() == 0 ? put(line.body, out) : tags_.write(line, out);
      *out++ = ' ';
      out = put(line.time, out);
      *out++ = '\n';
      return out;
    });
  }

 private:
  struct Route {
    LineFilter filter;
    Targets to;
  };

  Targets defaults_;
  Targets reachable_;
  std::vector<Route> routes_;
  AddedTags tags_;
  bool reaches_only_disks_ = true;
};

}  // namespace spillway
