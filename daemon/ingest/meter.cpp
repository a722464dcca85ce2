#include "ingest/meter.hpp"

#include <spdlog/spdlog.h>

namespace spillway {

Reason reason_for(Defect defect) {
  if (defect == Defect::too_long) return Reason::too_long;
  return defect == Defect::truncated ? Reason::truncated : Reason::invalid;
}

Meter::Meter(const std::string& listen, Reporter& reporter)
    : skips_(reporter, listen), counts_{.listen = listen}, published_(counts_) {}

void Meter::count_skipped(const Skip& skip) {
  counts_.lines_received += skip.lines;
  counts_.lines_skipped[skip.reason] += skip.lines;
  skips_.report(skip);
}

void Meter::count_bad(const BadLine& line) {
  count_skipped(
      {.reason = reason_for(line.defect), .detail = line.cause, .column = line.column, .sample = line.text});
}

// Without a sample they are all one entry, and do not push real faults out of the ledger.
void Meter::count_filtered(std::uint64_t lines) {
  if (lines > 0) count_skipped({.reason = Reason::filtered, .lines = lines, .detail = "dropped by a route"});
}

void Meter::count_suspects(TimeScale::Suspects suspects) {
  counts_.lines_with_suspect_time += suspects.count;
  if (suspects.count == 0 || !time_warning_.allows()) return;
  spdlog::warn(
      "{0}: timestamps land in 1970, and are forwarded as sent. They look like {1}; if so, set "
      "precision: {1} on the listener",
      counts_.listen, name_of(precision_names, suspects.likely_unit));
}

void Meter::publish() {
  const std::scoped_lock lock(mutex_);
  published_ = counts_;
}

ListenerStats Meter::stats() const {
  const std::scoped_lock lock(mutex_);
  return published_;
}

}  // namespace spillway
