#include <fmt/core.h>

#include <thread>

#include "base/text.hpp"
#include "cli/format.hpp"
#include "cli/remote.hpp"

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

// Two readings of /stats, a moment apart.
struct Readings {
  ParsedJson before;
  ParsedJson now;

  std::string rate(const ParsedJson::json_pointer& counter) const {
    const std::uint64_t last = now.at(counter);
    const std::uint64_t elapsed_ms = number(now, "uptime_ms") - number(before, "uptime_ms");
    return std::to_string((last - std::min(last, before.value(counter, last))) * 1000 /
                          std::max<std::uint64_t>(elapsed_ms, 1));
  }
};

void print_listeners(const Readings& stats) {
  std::vector<Row> rows{{"LISTENER", "CONNECTIONS", "LINES/S", "RECEIVED", "DROPPED DATAGRAMS", "SKIPPED"}};
  for (const auto& [index, listener] : stats.now.at("listeners").items()) {
    rows.push_back({text(listener, "listen"), count(listener, "connections"),
                    stats.rate(ParsedJson::json_pointer("/listeners") / index / "lines_received"),
                    count(listener, "lines_received"), count(listener, "datagrams_dropped_by_kernel"),
                    skipped(listener)});
  }
  print_table(rows);
}

void print_databases(const Readings& stats) {
  std::vector<Row> rows{
      {"DATABASE", "STATE", "LINES/S", "DELIVERED", "PENDING", "OLDEST", "SPOOL", "DEAD LETTERS", "SKIPPED"}};
  for (const auto& [name, database] : stats.now.at("databases").items()) {
    rows.push_back({name, text(database, "state"),
                    stats.rate(ParsedJson::json_pointer("/databases") / name / "lines_delivered"),
                    count(database, "lines_delivered"), count(database, "lines_pending"),
                    fmt::format("{} s", number(database, "oldest_pending_ms") / 1000),
                    rounded_size(number(database, "spool_bytes")) +
                        (database.value("spool_full", false) ? " (full)" : ""),
                    dead_letters(database.at("dead_letters")), skipped(database)});
  }
  print_table(rows);
}

void print_lifetime(const ParsedJson& stats) {
  if (!stats.contains("lifetime")) return;  // The daemon is an older release.
  std::vector<Row> rows{{"LIFETIME OF", "SINCE", "DELIVERED", "EVICTED LETTERS", "SKIPPED"},
                        {"listeners", "", "", "", skipped(stats.at("lifetime"))}};
  for (const auto& [name, database] : stats.at("databases").items()) {
    const ParsedJson& totals = database.at("lifetime");
    rows.push_back({name, text(totals, "since"), count(totals, "lines_delivered"),
                    count(totals, "dead_letters_evicted"), skipped(totals)});
  }
  fmt::print("\n");
  print_table(rows);
}

void print_errors(const ParsedJson& stats) {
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
  if (rows.size() == 1) return;
  fmt::print("\n");
  print_table(rows);
}

void print_skips(const ParsedJson& recent) {
  constexpr std::size_t shown = 10;
  if (recent.empty()) return;
  std::vector<Row> rows{{"RECENT SKIPS", "FIRST SEEN", "LINES", "SEEN", "DETAIL", "SAMPLE"}};
  for (std::size_t index = recent.size() - std::min(recent.size(), shown); index < recent.size(); ++index) {
    const ParsedJson& skip = recent[index];
    rows.push_back({text(skip, "reader"), text(skip, "first_seen"), count(skip, "lines"),
                    count(skip, "sightings"), std::string(shorten(string_member(skip, "detail"), 160)),
                    std::string(shorten(string_member(skip, "sample"), 60))});
  }
  fmt::print("\n");
  print_table(rows);
}

}  // namespace

int status(const Options& options) {
  Readings stats{.before = ask_daemon(options, "GET", "/stats").json};
  std::this_thread::sleep_for(1s);
  stats.now = ask_daemon(options, "GET", "/stats").json;

  fmt::print("spillway {}, up for {} s\n\n", printable(text(stats.now, "version")),
             number(stats.now, "uptime_ms") / 1000);
  print_listeners(stats);
  fmt::print("\n");
  print_databases(stats);
  print_lifetime(stats.now);
  print_errors(stats.now);
  print_skips(stats.now.at("skip_ledger").at("recent"));
  return 0;
}

}  // namespace spillway::cli
