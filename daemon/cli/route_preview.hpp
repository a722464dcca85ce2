#pragma once

#include "config/config.hpp"
#include "protocol/line_editor.hpp"

namespace spillway::cli {

// What one listener of a configuration would do with a line, without a daemon.
class RoutePreview {
 public:
  RoutePreview(const Config& config, const ListenerConfig& listener);

  LineEditor& editor() { return editor_; }
  // For an edited line: "to metrics, archive" or "dropped by a route".
  const std::string& destination_of(const Line& line) const;

 private:
  struct Route {
    LineFilter filter;
    std::string destination;
  };

  LineEditor editor_;
  std::vector<Route> routes_;
  std::string otherwise_;
};

}  // namespace spillway::cli
