#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/relay.hpp"
#include "bench/spillway.hpp"

namespace spillway::bench {

// One for each column of the study. NaN stands for a figure that this relay cannot give.
using Figures = std::vector<double>;

struct Row {
  std::string name;
  std::function<Figures(const RelayKind&, const Settings&)> measure;
  std::function<bool(const RelayKind&)> applies_to = &RelayKind::is_spillway;
};

// A row about builds of spillway alone.
inline Row build_row(std::string name, std::function<Figures(const Build&)> measure) {
  return {std::move(name), [of_build = std::move(measure)](const RelayKind& relay, const Settings& settings) {
            return of_build({relay.spillway_binary, settings});
          }};
}

enum class Schedule {
  // The relays take turns several times, so that a slow spell of the machine falls on all of them.
  repeated,
  // For figures that the server or the load decides, not the processor.
  once,
  // For long rows in which the relays mostly wait.
  side_by_side,
};

// One table of the report.
struct Study {
  std::string title;
  std::vector<std::string> columns;
  Schedule schedule = Schedule::once;
  std::vector<Row> rows;
  // The column in which each relay is compared with those after it.
  std::optional<std::size_t> compared_column;
  std::string group;
};

// The rows refer to the arguments.
std::vector<Study> cpu_studies(const Catalogue& catalogue);
std::vector<Study> refusal_studies();
std::vector<Study> database_studies(const Corpus& host);
std::vector<Study> sending_studies(const Corpus& host);
std::vector<Study> series_studies();
std::vector<Study> disk_studies(const Corpus& host);

}  // namespace spillway::bench
