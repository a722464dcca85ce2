#pragma once

#include "database/registry.hpp"
#include "protocol/line_editor.hpp"

namespace spillway {

using Targets = std::vector<DatabaseLease>;

// Where one listener's lines go, and in what form.
class Router {
 public:
  Router(const ListenerConfig& listener, std::span<const EditRule> edits, std::span<const RouteConfig> routes,
         const DatabaseRegistry& registry);

  // The listener's own databases.
  const Targets& defaults() const { return defaults_; }
  // Those, and every one that a route names.
  const Targets& reachable() const { return reachable_; }
  bool has_routes() const { return !routes_.empty(); }
  bool has_edits() const { return has_edits_; }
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

  // It adds the tags too. Its scratch space serves all of the listener's senders.
  LineEditor& editor() const { return *editor_; }

  // For lines that have not been through the editor. That spares them a copy.
  void write_with_tags(const Line& line, RecordBuffer& records) const {
    records.add_line(line.bytes() + tags_.bytes(), [&](char* out) {
      return tags_.bytes() == 0 ? line.write(out) : line.write_ending(tags_.write(line, out));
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
  std::unique_ptr<LineEditor> editor_;
  bool has_edits_;
  bool reaches_only_disks_ = true;
};

}  // namespace spillway
