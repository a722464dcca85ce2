#include "ingest/routing_sink.hpp"

#include <cassert>

namespace spillway {

void RoutingSink::aim(const Router& router, const Targets& fallback) {
  assert(parts_.empty());
  router_ = &router;
  fallback_ = &fallback;
  all_go_to_fallback_ = !router.has_routes() && !fallback.empty();
}

void RoutingSink::begin_message() {
  is_in_message_ = true;
  for (const SpoolWrite::Part& part : parts_) part.records->begin_write();
}

void RoutingSink::take(const Line& line) {
  if (all_go_to_fallback_) {
    ++counts_.routed;
    return router_->write(line, shared_records());
  }
  const auto targets = router_->targets_for(line, *fallback_);
  ++(targets.empty() ? counts_.skipped[Reason::filtered] : counts_.routed);
  for (const DatabaseLease& database : targets) router_->write(line, records_for(database));
}

void RoutingSink::take_run(const LineRun& run) {
  counts_.routed += run.lines;
  shared_records().add_lines(run.text, run.lines);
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
  std::shared_ptr<RecordBuffer> records = pool_.take(record_bytes);
  if (is_in_message_) records->begin_write();
  return records;
}

}  // namespace spillway
