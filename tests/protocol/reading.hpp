#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "protocol/clean_lines.hpp"
#include "protocol/line_reader.hpp"

namespace spillway::test {

using Events = std::vector<std::string>;

// What a sink was given, in order: a good line as it would be spooled, a bad one as "!defect:line number".
class Transcript final : public LineSink {
 public:
  void take(const Line& line) override {
    events.push_back(fmt::format("{} {}", line.body, line.time));
    is_good.push_back(true);
    for (std::size_t index = 0; index < line.tags.size(); ++index) {
      tags += fmt::format("[{}|{}]", line.tags.key(index), line.tags.value(index));
    }
  }

  void skip(const BadLine& line) override {
    constexpr std::array names{"invalid", "too_long", "truncated"};
    events.push_back(fmt::format("!{}:{}", names.at(static_cast<std::size_t>(line.defect)), line.number));
    is_good.push_back(false);
    causes.push_back(fmt::format("{}: {}", line.column, line.cause));
  }

  void note_repairs(const RepairedLine& line) override {
    for (const Repair& repair : line.repairs) repairs.push_back({repair.flaw, line.number, repair.column});
  }

  bool takes_runs() const override { return wants_runs; }
  void take_run(const LineRun& run) override {
    const std::vector<std::string_view> lines = split_lines(run.text);
    if (lines.size() != run.lines || run.text.size() - lines.back().size() >= LineRun::max_bytes) {
      throw std::logic_error("a run is miscounted or too long");
    }
    for (const std::string_view line : lines) events.emplace_back(line.substr(0, line.size() - 1));
    is_good.resize(events.size(), true);
    ++runs;
  }

  struct NotedRepair {
    Flaw flaw{};
    std::uint64_t line = 0;
    std::size_t column = 0;

    bool operator==(const NotedRepair&) const = default;
  };

  bool wants_runs = false;
  std::size_t runs = 0;
  std::vector<NotedRepair> repairs;
  std::vector<std::string> events;
  std::vector<bool> is_good;
  std::vector<std::string> causes;
  std::string tags;
};

// A reader whose stamps count up from 1.
struct Reading {
  explicit Reading(LineRules rules = {}, LineReader::Source source = LineReader::Source::message)
      : checker(rules, stamper), reader(checker, out, source) {}

  Stamper stamper;
  LineChecker checker;
  Transcript out;
  LineReader reader;
};

inline Transcript read_whole(std::string_view input, LineRules rules = {}) {
  Reading reading(rules);
  reading.reader.finish(input);
  return reading.out;
}

inline Transcript read_in_runs(std::string_view input, LineRules rules = {}) {
  Reading reading(rules);
  reading.out.wants_runs = true;
  reading.reader.finish(input);
  return reading.out;
}

inline Transcript read_in_pieces(std::string_view input, const std::vector<std::size_t>& cuts,
                                 LineRules rules = {}) {
  Reading reading(rules);
  std::size_t from = 0;
  for (const std::size_t cut : cuts) {
    reading.reader.feed(std::string(input.substr(from, cut - from)));  // A copy, so that a stale view shows.
    from = cut;
  }
  reading.reader.finish(std::string(input.substr(from)));
  return reading.out;
}

}  // namespace spillway::test
