#include "ingest/routing_sink.hpp"

#include <cassert>

namespace spillway {
namespace {

constexpr std::string_view dropped_by_route = "dropped by a route";
constexpr std::size_t max_unreported_causes = 16;

bool limits_series(const DatabaseLease& database) {
  return database->series_limit().is_set();
}

}  // namespace

void RoutingSink::aim(const Router& router, const Targets& fallback) {
  assert(parts_.empty());
  router_ = &router;
  fallback_ = &fallback;
  way_ = router.has_routes() || fallback.empty() ? Way::route : Way::copy;
  if (router.has_edits() || !context_.watchers.empty() || std::ranges::any_of(fallback, limits_series) ||
      std::ranges::any_of(router.reachable(), limits_series)) {
    way_ = Way::inspect;
    aimed_at_ = Clock::now();
  }
}

void RoutingSink::begin_message() {
  is_in_message_ = true;
  for (const SpoolWrite::Part& part : parts_) part.records->begin_write();
}

void RoutingSink::take(const Line& line) {
  switch (way_) {
    case Way::copy:
      ++counts_.routed;
      return router_->write_with_tags(line, shared_records());
    case Way::route:
      for (const DatabaseLease& database : route(line)) router_->write_with_tags(line, records_for(database));
      return;
    case Way::inspect:
      return inspect(line);
  }
}

void RoutingSink::take_run(const LineRun& run) {
  counts_.routed += run.lines;
  shared_records().add_lines(run.text, run.lines);
}

void RoutingSink::inspect(const Line& sent) {
  LineEditor& editor = router_->editor();
  const LineEditor::Outcome outcome = editor.edit(sent);
  if (outcome != LineEditor::Outcome::kept) return skip_edited(outcome, editor);
  const Line& line = editor.line();
  context_.watchers.observe(line, *sender_);
  for (const DatabaseLease& database : route(line)) {
    if (!is_within_limit(line, database)) continue;
    records_for(database).add_line(line.bytes(), [&](char* out) { return line.write(out); });
  }
}

void RoutingSink::skip_edited(LineEditor::Outcome outcome, const LineEditor& editor) {
  if (outcome == LineEditor::Outcome::no_field_left) return count_skip(Reason::filtered, editor.cause());
  const Line& line = editor.line();
  const auto targets = router_->targets_for(line, *fallback_);
  if (targets.empty()) return count_skip(Reason::filtered, dropped_by_route);
  count_skip(Reason::edit_failed, editor.cause(), line.body);
  for (const DatabaseLease& database : targets) {
    pile_for(database, letters_).add(Reason::edit_failed, editor.cause(), line);
  }
}

inline std::span<const DatabaseLease> RoutingSink::route(const Line& line) {
  const auto targets = router_->targets_for(line, *fallback_);
  if (targets.empty()) {
    count_skip(Reason::filtered, dropped_by_route);
  } else {
    ++counts_.routed;
  }
  return targets;
}

bool RoutingSink::is_within_limit(const Line& line, const DatabaseLease& database) {
  SeriesLimit& limit = database->series_limit();
  if (!limit.is_set()) return true;
  hashes_.compute(line);
  if (limit.admit(hashes_, aimed_at_)) return true;
  pile_for(database, letters_).add(Reason::series_limit, "its measurement has reached max_series", line);
  return false;
}

void RoutingSink::count_skip(Reason reason, std::string_view cause, std::string_view sample) {
  ++counts_.skipped[reason];
  auto same = std::ranges::find_if(unreported_, [&](const Unreported& skip) {
    // Causes name fields, so there could be as many as there are lines.
    return skip.reason == reason && (skip.cause == cause || unreported_.size() >= max_unreported_causes);
  });
  if (same == unreported_.end()) {
    same = unreported_.insert(same, {reason, std::string(cause), std::string(shorten(sample, 1_KiB))});
  }
  ++same->lines;
}

std::vector<LetterPile> RoutingSink::report_skips(const ListenerCounters& listener) {
  for (const Unreported& skip : std::exchange(unreported_, {})) {
    // Lines that were dropped on purpose have no sample, so each cause is one entry, and does not push real
    // faults out of the ledger.
    listener.report({.reason = skip.reason,
                     .lines = skip.lines,
                     .detail = skip.cause,
                     .sample = skip.sample,
                     .discriminator = hash_text(skip.cause),
                     .sender = sender_->name().full});
  }
  for (const LetterPile& pile : letters_) {
    for (Skip& skip : pile.skips()) {
      skip.sender = sender_->name().full;
      if (skip.reason == Reason::series_limit) pile.database()->count_turned_away(skip);
    }
  }
  return std::exchange(letters_, {});
}

inline RecordBuffer& RoutingSink::records_for(const DatabaseLease& database) {
  for (const SpoolWrite::Part& part : parts_) {
    if (part.database == database) return *part.records;
  }
  return *parts_.emplace_back(database, new_records(database->record_bytes())).records;
}

// Without routes every database gets the same lines, so they are laid out once.
inline RecordBuffer& RoutingSink::shared_records() {
  if (parts_.empty()) [[unlikely]] {
    std::size_t record_bytes = SIZE_MAX;
    for (const DatabaseLease& database : *fallback_) {
      record_bytes = std::min(record_bytes, database->record_bytes());
    }
    const std::shared_ptr<RecordBuffer> records = new_records(record_bytes);
    for (const DatabaseLease& database : *fallback_) parts_.push_back({database, records});
  }
  return *parts_.front().records;
}

std::shared_ptr<RecordBuffer> RoutingSink::new_records(std::size_t record_bytes) {
  std::shared_ptr<RecordBuffer> records = context_.appender.pool().take(record_bytes);
  if (is_in_message_) records->begin_write();
  return records;
}

}  // namespace spillway
