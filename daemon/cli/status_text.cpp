#include "cli/status_text.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/format.hpp"

namespace spillway::cli {
namespace {

std::uint64_t number(const ParsedJson& object, const char* key) {
  return object.value(key, std::uint64_t{0});
}
std::string count(const ParsedJson& object, const char* key) {
  return std::to_string(number(object, key));
}
std::string text(const ParsedJson& object, const char* key) {
  return std::string(string_member(object, key));
}

std::string skipped(const ParsedJson& object) {
  std::string list;
  for (const auto& [reason, lines] : object.at("lines_skipped").items()) {
    if (lines != 0) list += fmt::format("{}{} {}", list.empty() ? "" : ", ", lines.dump(), reason);
  }
  return list.empty() ? "0" : list;
}

std::string dead_letters(const ParsedJson& counts) {
  return describe({number(counts, "lines"), number(counts, "evicted"), number(counts, "unsure"),
                   number(counts, "invalid")});
}

// It is 0 for a counter that is new, or has started again.
std::string rate(const StatsReadings& stats, const ParsedJson::json_pointer& counter) {
  const std::uint64_t count_now = stats.now.at(counter);
  const std::uint64_t count_before = stats.before.value(counter, count_now);
  const std::uint64_t ms_now = number(stats.now, "uptime_ms");
  const std::uint64_t ms_before = number(stats.before, "uptime_ms");
  if (count_now < count_before || ms_now <= ms_before) return "0";
  return std::to_string((count_now - count_before) * 1000 / (ms_now - ms_before));
}

// With a blank line before it. One that has only its heading is left out.
std::string section(const std::vector<Row>& rows) {
  return rows.size() > 1 ? '\n' + format_table(rows) : "";
}

std::string verdict(const ParsedJson& problems) {
  if (problems.empty()) return "All is well.\n";
  std::string lines = text(problems.front(), "severity") == "notice" ? "All is well now.\n" : "";
  for (const ParsedJson& problem : problems) {
    lines += printable(text(problem, "severity") + ": " + text(problem, "summary")) + '\n';
    for (const char* key : {"detail", "advice"}) {
      for (std::string_view rest = string_member(problem, key); !rest.empty();) {
        lines += fmt::format("  {}\n", printable(take_until(rest, '\n')));
      }
    }
  }
  return lines;
}

std::string listener_table(const StatsReadings& stats) {
  std::vector<Row> rows{{"LISTENER", "CONNECTIONS", "LINES/S", "RECEIVED", "DROPPED DATAGRAMS", "SKIPPED"}};
  for (const auto& [index, listener] : stats.now.at("listeners").items()) {
    rows.push_back({text(listener, "listen"), count(listener, "connections"),
                    rate(stats, ParsedJson::json_pointer("/listeners") / index / "lines_received"),
                    count(listener, "lines_received"), count(listener, "datagrams_dropped_by_kernel"),
                    skipped(listener)});
  }
  return section(rows);
}

std::string database_table(const StatsReadings& stats) {
  std::vector<Row> rows{
      {"DATABASE", "STATE", "LINES/S", "DELIVERED", "PENDING", "OLDEST", "SPOOL", "DEAD LETTERS", "SKIPPED"}};
  for (const auto& [name, database] : stats.now.at("databases").items()) {
    rows.push_back({name, text(database, "state"),
                    rate(stats, ParsedJson::json_pointer("/databases") / name / "lines_delivered"),
                    count(database, "lines_delivered"), count(database, "lines_pending"),
                    fmt::format("{} s", number(database, "oldest_pending_ms") / 1000),
                    rounded_size(number(database, "spool_bytes")) +
                        (database.value("spool_full", false) ? " (full)" : ""),
                    dead_letters(database.at("dead_letters")), skipped(database)});
  }
  return section(rows);
}

std::string lifetime_table(const ParsedJson& stats) {
  std::vector<Row> rows{{"LIFETIME OF", "SINCE", "DELIVERED", "EVICTED LETTERS", "SKIPPED"},
                        {"listeners", "", "", "", skipped(stats.at("lifetime"))}};
  for (const auto& [name, database] : stats.at("databases").items()) {
    const ParsedJson& totals = database.at("lifetime");
    rows.push_back({name, text(totals, "since"), count(totals, "lines_delivered"),
                    count(totals, "dead_letters_evicted"), skipped(totals)});
  }
  return section(rows);
}

std::string error_table(const ParsedJson& stats) {
  std::vector<Row> rows{{"LAST ERROR OF", "TIME", "STATUS", "MESSAGE"}};
  const auto add = [&](const std::string& owner, const ParsedJson& error) {
    if (error.is_null()) return;
    rows.push_back({owner, text(error, "time"), number(error, "status") == 0 ? "" : count(error, "status"),
                    text(error, "message")});
  };
  for (const auto& [name, database] : stats.at("databases").items()) {
    add(name, database.at("last_error"));
    if (database.at("spool_error").is_string()) {
      rows.push_back({name, "now", "", text(database, "spool_error")});
    }
  }
  add("reload", stats.at("reload").at("last_error"));
  for (const ParsedJson& name : stats.at("unclaimed_spools")) {
    rows.push_back({name, "now", "", "no database claims this spool"});
  }
  return section(rows);
}

std::string skip_table(const ParsedJson& recent) {
  constexpr std::size_t shown = 10;
  std::vector<Row> rows{{"RECENT SKIPS", "FIRST SEEN", "LINES", "SEEN", "SENDER", "DETAIL", "SAMPLE"}};
  for (std::size_t index = recent.size() - std::min(recent.size(), shown); index < recent.size(); ++index) {
    const ParsedJson& skip = recent[index];
    rows.push_back({text(skip, "reader"), text(skip, "first_seen"), count(skip, "lines"),
                    count(skip, "sightings"), text(skip, "sender"),
                    std::string(shorten(string_member(skip, "detail"), 160)),
                    std::string(shorten(string_member(skip, "sample"), 60))});
  }
  return section(rows);
}

}  // namespace

std::string status_text(const StatsReadings& stats) {
  const ParsedJson& now = stats.now;
  return verdict(now.at("problems")) +
         fmt::format("\nspillway {}, up for {} s\n", printable(text(now, "version")),
                     number(now, "uptime_ms") / 1000) +
         listener_table(stats) + database_table(stats) + lifetime_table(now) + error_table(now) +
         skip_table(now.at("skip_ledger").at("recent"));
}

}  // namespace spillway::cli
