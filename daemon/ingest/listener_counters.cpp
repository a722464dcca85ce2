#include "ingest/listener_counters.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"

namespace spillway {

Reason reason_for(Defect defect) {
  if (defect == Defect::too_long) return Reason::too_long;
  return defect == Defect::truncated ? Reason::truncated : Reason::invalid;
}

LineCounts& LineCounts::operator+=(const LineCounts& other) {
  routed += other.routed;
  repaired += other.repaired;
  with_suspect_time += other.with_suspect_time;
  for (const Reason reason : listener_reasons) skipped[reason] += other.skipped[reason];
  return *this;
}

ListenerCounters::ListenerCounters(const std::string& listen, Reporter& reporter)
    : skips_(reporter, listen), stats_{.listen = listen} {}

void ListenerCounters::add(std::uint64_t ListenerStats::* counter, std::uint64_t amount) {
  const std::scoped_lock lock(mutex_);
  stats_.*counter += amount;
}

void ListenerCounters::set_connections(std::uint64_t count) {
  const std::scoped_lock lock(mutex_);
  stats_.connections = count;
}

void ListenerCounters::add(const LineCounts& lines) {
  const std::scoped_lock lock(mutex_);
  stats_.lines_received += lines.routed + total(lines.skipped);
  stats_.lines_routed += lines.routed;
  stats_.lines_repaired += lines.repaired;
  stats_.lines_with_suspect_time += lines.with_suspect_time;
  for (const Reason reason : listener_reasons) stats_.lines_skipped[reason] += lines.skipped[reason];
}

ListenerStats ListenerCounters::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

bool ListenerCounters::count_refusal(RefusalCause cause, int status) {
  const std::scoped_lock lock(mutex_);
  ++stats_.http_requests_refused;
  ++stats_.http_refusals.at(static_cast<std::size_t>(cause));
  return refusal_warnings_[{cause, status}].allows();
}

bool ListenerCounters::count_failed_handshake(const std::string& cause) {
  add(&ListenerStats::tls_handshakes_failed);
  return handshake_warnings_[cause].allows();
}

void ListenerCounters::report_bad(const BadLine& line, const Peer& sender) const {
  report({.reason = reason_for(line.defect),
          .detail = line.cause,
          .column = line.column,
          .sample = line.text,
          .sender = sender.name().full});
}

void ListenerCounters::report_repairs(const RepairedLine& line, const Peer& sender) {
  constexpr std::size_t sample_bytes = 200;
  for (const Repair& repair : line.repairs) {
    const auto flaw = static_cast<std::size_t>(repair.flaw);
    if (flaws_logged_[flaw]) continue;
    flaws_logged_.set(flaw);
    spdlog::warn("{}: a line was mended, and more like it will only be counted: {}: {} (from {})", listen(),
                 repair.description(), printable(shorten(line.text, sample_bytes)), sender.name().full);
  }
}

void ListenerCounters::report_suspects(TimeScale::Suspects suspects) {
  if (suspects.stamped > 0 && clock_warning_.allows()) {
    spdlog::warn(
        "{}: the system clock shows a time before 2001, and lines without a timestamp get it; set the clock",
        listen());
  }
  if (suspects.in_1970 == 0 || !time_warning_.allows()) return;
  spdlog::warn(
      "{0}: timestamps land in 1970, and are forwarded as sent. They look like {1}; if so, set "
      "precision: {1} on the listener, or precision={1} in the HTTP request",
      listen(), name_of(precision_names, suspects.likely_unit));
}

}  // namespace spillway
