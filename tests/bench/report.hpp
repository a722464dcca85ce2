#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bench/studies.hpp"

namespace spillway::bench {

// The relay that the first is held against. It may be too old for a row, which does not fail the run.
inline constexpr std::string_view baseline_name = "baseline";

// Measures, and prints a table for each study. A failure costs only its own row.
class Report {
 public:
  Report(std::vector<RelayKind> relays, const Settings& settings);

  void add(const Study& study);
  bool failed() const { return failed_; }

 private:
  struct Result;

  std::vector<Result> measure(const Row& row, Schedule schedule) const;
  std::vector<std::string> cells(const Study& study, const Row& row, const std::vector<Result>& results,
                                 std::size_t relay);

  std::vector<RelayKind> relays_;
  Settings settings_;
  bool failed_ = false;
};

}  // namespace spillway::bench
