#pragma once

#include "base/names.hpp"
#include "ingest/stats.hpp"
#include "writer/stats.hpp"

// Each number of /stats and /metrics, declared once.
namespace spillway {

template <class Stats>
struct Counter {
  std::string_view field;   // In /stats.
  std::string_view metric;  // In /metrics, after the prefix. One that ends in _total only grows.
  std::uint64_t Stats::* value;
  std::string_view meaning;
  double scale = 1;  // From the field's unit to the metric's.
};

inline constexpr auto listener_counters = std::to_array<Counter<ListenerStats>>({
    {"connections", "connections", &ListenerStats::connections, "Connections that are open."},
    {"connections_refused", "connections_refused_total", &ListenerStats::connections_refused,
     "Connections turned away at max_connections or the limit on open files."},
    {"tls_handshakes_failed", "tls_handshakes_failed_total", &ListenerStats::tls_handshakes_failed,
     "Connections that ended in a TLS handshake, or that began one on a plain listener."},
    {"bytes_received", "bytes_received_total", &ListenerStats::bytes_received, "Bytes read from senders."},
    {"lines_received", "lines_received_total", &ListenerStats::lines_received,
     "Lines read, good or bad, without blank lines and comments."},
    {"lines_routed", "lines_routed_total", &ListenerStats::lines_routed,
     "Lines passed on to at least one database."},
    {"lines_repaired", "lines_repaired_total", &ListenerStats::lines_repaired,
     "Lines that had a flaw with one clear meaning, and were mended."},
    {"lines_with_suspect_time", "lines_with_suspect_time_total", &ListenerStats::lines_with_suspect_time,
     "Lines whose time lands in 1970 but would be recent in a coarser precision, or that an unset clock "
     "stamped."},
    {"datagrams_dropped_by_kernel", "datagrams_dropped_by_kernel_total",
     &ListenerStats::datagrams_dropped_by_kernel, "Datagrams that found the socket's buffer full."},
    {"http_requests", "http_requests_total", &ListenerStats::http_requests, "HTTP requests answered."},
    {"http_requests_refused", "http_requests_refused_total", &ListenerStats::http_requests_refused,
     "HTTP requests of which nothing was kept."},
});

inline constexpr auto database_counters = std::to_array<Counter<DatabaseStats>>({
    {"total_writes", "writes_total", &DatabaseStats::total_writes,
     "Batches of which every line was written."},
    {"total_errors", "errors_total", &DatabaseStats::total_errors,
     "Batches of which some line was not written."},
    {"total_bytes", "bytes_total", &DatabaseStats::total_bytes,
     "Uncompressed size of the batches in total_writes."},
    {"total_retries", "retries_total", &DatabaseStats::total_retries, "Attempts after a batch's first."},
    {"requests_in_flight", "requests_in_flight", &DatabaseStats::requests_in_flight,
     "Requests that the server has yet to answer."},
    {"lines_recovered", "lines_recovered_total", &DatabaseStats::lines_recovered,
     "Lines that the spool held at the start."},
    {"lines_replayed", "lines_replayed_total", &DatabaseStats::lines_replayed,
     "Dead letters put back in the queue."},
    {"lines_received", "lines_received_total", &DatabaseStats::lines_received,
     "Lines that came from listeners."},
    {"lines_delivered", "lines_delivered_total", &DatabaseStats::lines_delivered,
     "Lines that the server took."},
    {"lines_pending", "lines_pending", &DatabaseStats::lines_pending,
     "Lines in the spool, those in flight included."},
    {"spool_bytes", "spool_bytes", &DatabaseStats::spool_bytes, "Size of the pending lines in the spool."},
    {"spool_max_bytes", "spool_max_bytes", &DatabaseStats::spool_max_bytes, "The spool's cap."},
    {"oldest_pending_ms", "oldest_pending_seconds", &DatabaseStats::oldest_pending_ms,
     "How long the oldest pending line has waited.", 0.001},
});

// /stats shows these as the members of `dead_letters`.
inline constexpr auto dead_letter_counters = std::to_array<Counter<DatabaseStats>>({
    {"lines", "dead_letters", &DatabaseStats::dead_letters,
     "Stored dead letters that the server does not have."},
    {"unsure", "dead_letters_unsure", &DatabaseStats::dead_letters_unsure,
     "Stored dead letters that the server may or may not have."},
    {"invalid", "dead_letters_invalid", &DatabaseStats::dead_letters_invalid,
     "Stored dead letters that are not valid line protocol."},
    {"evicted", "dead_letters_evicted_total", &DatabaseStats::dead_letters_evicted,
     "Dead letters that were deleted for room, or could not be stored."},
});

inline constexpr auto state_names = std::to_array<Named<WriterState>>({
    {"idle", WriterState::idle},
    {"sending", WriterState::sending},
    {"retrying", WriterState::retrying},
    {"misconfigured", WriterState::misconfigured},
});

}  // namespace spillway
