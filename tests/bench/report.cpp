#include "bench/report.hpp"

#include <fmt/format.h>

#include <thread>

#include "bench/statistics.hpp"
#include "bench/table.hpp"

namespace spillway::bench {

// What one relay gave in one row.
struct Report::Result {
  std::vector<Figures> runs;
  std::optional<std::string> failure;

  bool has_figures() const { return !failure && !runs.empty(); }

  double median(std::size_t column) const {
    std::vector<double> values;
    for (const Figures& run : runs) values.push_back(run.at(column));
    return percentile(std::move(values), 50);
  }
};

Report::Report(std::vector<RelayKind> relays, const Settings& settings)
    : relays_(std::move(relays)), settings_(settings) {}

void Report::add(const Study& study) {
  std::vector<std::string> columns{"Row", "Relay"};
  columns.append_range(study.columns);
  for (std::size_t at = 1; study.compared_column && at < relays_.size(); ++at) {
    columns.push_back("vs " + relays_[at].name);
  }
  const bool repeated = study.schedule == Schedule::repeated;
  Table table(study.title + (repeated ? fmt::format("; medians of {}", settings_.repeats) : ""), columns);

  for (const Row& row : study.rows) {
    const std::vector<Result> results = measure(row, study.schedule);
    for (std::size_t relay = 0; relay < relays_.size(); ++relay) {
      if (!row.applies_to(relays_[relay])) continue;
      table.add(cells(study, row, results, relay));
      const bool is_second_build = relay > 0 && relays_[relay].name == baseline_name;
      if (!is_second_build || !results.front().has_figures() || !results[relay].has_figures()) continue;
      std::vector<std::string> ratios{row.name, "ratio"};
      for (std::size_t column = 0; column < study.columns.size(); ++column) {
        ratios.push_back(figure(results.front().median(column) / results[relay].median(column)));
      }
      table.add(ratios);
    }
  }
}

std::vector<Report::Result> Report::measure(const Row& row, Schedule schedule) const {
  std::vector<Result> results(relays_.size());
  const auto run = [&](std::size_t relay) {
    if (!row.applies_to(relays_[relay]) || results[relay].failure) return;
    try {
      results[relay].runs.push_back(row.measure(relays_[relay], settings_));
    } catch (const std::exception& error) {
      results[relay].failure = error.what();
    }
  };

  std::vector<std::jthread> threads;
  const int rounds = schedule == Schedule::repeated ? settings_.repeats : 1;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < relays_.size(); ++turn) {
      // Back and forth, so that a steady drift favours none of them.
      threads.emplace_back(run, round % 2 == 0 ? turn : relays_.size() - 1 - turn);
      if (schedule != Schedule::side_by_side) threads.clear();
    }
  }
  threads.clear();
  return results;
}

std::vector<std::string> Report::cells(const Study& study, const Row& row, const std::vector<Result>& results,
                                       std::size_t relay) {
  const std::string& name = relays_[relay].name;
  const Result& own = results[relay];
  if (own.failure) {
    fmt::print(stderr, "{} failed with {}: {}\n", row.name, name, *own.failure);
    failed_ = failed_ || name != baseline_name;
    return {row.name, name, name == baseline_name ? "cannot run it" : "failed"};
  }

  std::vector<std::string> texts{row.name, name};
  for (std::size_t column = 0; column < study.columns.size(); ++column) {
    texts.push_back(figure(own.median(column)));
  }
  for (std::size_t other = 1; study.compared_column && other < results.size(); ++other) {
    const std::size_t column = *study.compared_column;
    const bool shown = other > relay && results[other].has_figures();
    texts.push_back(shown ? figure(own.median(column) / results[other].median(column)) : "");
  }
  return texts;
}

}  // namespace spillway::bench
