#include "admin/counters.hpp"
#include "admin/diagnosis.hpp"
#include "base/json.hpp"
#include "generated/build_info.hpp"

namespace spillway {
namespace {

template <class Table, class Stats>
Json numbers(const Table& counters, const Stats& stats) {
  Json json;
  for (const auto& counter : counters) json[counter.field] = stats.*counter.value;
  return json;
}

Json skipped(std::span<const Reason> reasons, const SkipCounts& counts) {
  Json json;
  for (const Reason reason : reasons) json[reason_names[reason]] = counts[reason];
  return json;
}

Json describe(const std::optional<Failure>& failure, bool with_text) {
  if (!failure) return nullptr;
  Json json{{"time", iso8601(failure->time)}, {"status", failure->status}};
  if (with_text) json["message"] = failure->message;
  return json;
}

Json describe(const ListenerStats& listener) {
  Json json{{"listen", listener.listen}};
  json.update(numbers(listener_counters, listener));
  for (std::size_t cause = 0; cause < refusal_cause_names.size(); ++cause) {
    json["http_refusals"][refusal_cause_names.at(cause)] = listener.http_refusals.at(cause);
  }
  json["lines_skipped"] = skipped(listener_reasons, listener.lines_skipped);
  return json;
}

Json describe(const DatabaseStats& database, bool with_text) {
  Json json{{"state", name_of(state_names, database.state)}};
  json.update(numbers(database_counters, database));
  json["lines_skipped"] = skipped(database_reasons, database.lines_skipped);
  json["spool_full"] = database.spool_full;
  json["spool_error"] =
      database.spool_error.empty() ? Json() : Json(with_text ? database.spool_error : "(hidden)");
  json["dead_letters"] = numbers(dead_letter_counters, database);
  json["lifetime"] = {{"since", iso8601(database.lifetime.since)},
                      {"lines_delivered", database.lifetime.lines_delivered},
                      {"lines_skipped", skipped(database_reasons, database.lifetime.lines_skipped)},
                      {"dead_letters_evicted", database.lifetime.dead_letters_evicted}};
  json["last_success"] = database.last_success ? Json(iso8601(*database.last_success)) : Json();
  json["last_error"] = describe(database.last_error, with_text);
  return json;
}

Json describe(const SkipEntry& skip, bool with_text) {
  Json json{{"reader", skip.reader},
            {"reason", reason_names[skip.reason]},
            {"lines", skip.lines},
            {"exact", skip.exact}};
  if (with_text) {
    json.update({{"detail", skip.detail()},
                 {"sample", skip.sample},
                 {"sender", skip.sender.empty() ? Json() : Json(skip.sender)}});
  }
  json.update({{"first_seen", iso8601(skip.first_seen)},
               {"last_seen", iso8601(skip.last_seen)},
               {"sightings", skip.sightings}});
  return json;
}

Json describe(const LedgerStats& ledger, bool with_text) {
  Json json{{"size", ledger.size},
            {"max", ledger.max},
            {"window_ms", ledger.window.count()},
            {"counted", ledger.counted},
            {"duplicates", ledger.duplicates},
            {"readers", Json::array()},
            {"recent", Json::array()}};
  for (const auto& reader : ledger.readers) {
    json["readers"].push_back({{"reader", reader.name}, {"held", reader.held}});
  }
  for (const SkipEntry& skip : ledger.recent) json["recent"].push_back(describe(skip, with_text));
  return json;
}

Json describe(const Problem& problem, bool with_text) {
  return {{"severity", name_of(severity_names, problem.severity)},
          {"kind", problem.kind},
          {"subject", problem.subject},
          {"summary", problem.summary},
          {"advice", problem.advice},
          {"detail", with_text && !problem.detail.empty() ? Json(problem.detail) : Json()},
          {"databases", problem.databases},
          {"listeners", problem.listeners}};
}

}  // namespace

std::string stats_json(const Snapshot& snapshot, bool with_text) {
  Json json{{"version", version},         {"uptime_ms", snapshot.uptime.count()},
            {"trusted", with_text},       {"problems", Json::array()},
            {"listeners", Json::array()}, {"databases", Json::object()}};
  for (const Problem& problem : diagnose(snapshot)) json["problems"].push_back(describe(problem, with_text));
  for (const ListenerStats& listener : snapshot.listeners) json["listeners"].push_back(describe(listener));
  for (const auto& [name, database] : snapshot.databases) {
    json["databases"][name] = describe(database, with_text);
  }
  json["lifetime"] = {{"lines_skipped", skipped(listener_reasons, snapshot.lifetime_lines_skipped)}};
  json["skip_ledger"] = describe(snapshot.ledger, with_text);
  json["reload"] = {{"succeeded", snapshot.reload.succeeded},
                    {"failed", snapshot.reload.failed},
                    {"last_error", describe(snapshot.reload.last_error, with_text)}};
  if (snapshot.reload.last_error) json["reload"]["last_error"].erase("status");
  json["unclaimed_spools"] = snapshot.unclaimed_spools;
  json["log_lines_dropped"] = snapshot.log_lines_dropped;
  return to_text(json, 2) + '\n';
}

}  // namespace spillway
